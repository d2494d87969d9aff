@sp-api @throttling
Feature: The token bucket
  A 429 states no wait, and meeting one is no mistake. Going on faster than the stated rate without slowing down is.

  @smoke @documented @S6
  Scenario: A read that is longer than the burst
    Given a backlog of 7 events
    And pages of 2 events
    And a rate of 1 call a second, with a burst of 2
    Then the client stores every event exactly once

  @assumed @S10
  Scenario: A 429 in mid-read
    Given a backlog of 10 events
    And pages of 2 events
    When the client is throttled for 1s at calls 2 and 5
    Then the client stores every event exactly once
