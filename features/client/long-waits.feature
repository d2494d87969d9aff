@long-waits
Feature: Waits of minutes and hours
  Real incidents last longer than a test can wait, so these scenarios need a clock that runs fast.

  Background:
    Given time runs faster than real time

  @throttling @ens-only @documented @D9
  Scenario: A back-off of minutes
    Given a backlog of 3 events
    And pages of 1 event
    And a back-off of 0s, 7 minutes then 0s
    Then the client respects every wait
    And the client stores every event exactly once

  @expiry @ens-only @documented @D10 @A7
  Scenario: A TimeToLive passes while the client is throttled
    Given a backlog of 4 events that share one timestamp
    And a backlog of 2 events
    And pages of 2 events
    And a time to live of 1 hour, 3 minutes then 1 hour
    When the client is throttled for 6 minutes at call 3
    Then the client respects every wait
    And the client stores every event exactly once

  @documented @D10 @D11
  Scenario: The service is down for an hour
    Given a backlog of 6 events
    And pages of 2 events
    When the service is down for 1 hour at call 2
    And 3 events arrive at call 4
    Then the client stores every event exactly once
