@throttling @ens-only
Feature: Back-off and throttling
  A client waits out each page's BackOffTime and each RetryAfter.

  # These two come first, since they take longest.
  @documented @D9
  Scenario: A very long back-off
    Given a backlog of 2 events
    And pages of 1 event
    And a very long back-off on page 1
    Then the client respects every wait
    And the client stores every event exactly once

  @assumed @A11
  Scenario: Throttled for very long
    Given a backlog of 2 events
    And pages of 1 event
    When the client is throttled for very long at call 2
    Then the client respects every wait
    And the client stores every event exactly once

  # A wait with jitter is too short only sometimes.
  @assumed @A11
  Scenario: Throttled thirty times
    Given a backlog of 31 events
    And pages of 1 event
    When the client is throttled for 140ms at every 2nd call up to call 60
    Then the client respects every wait
    And the client stores every event exactly once

  @smoke @documented @D9
  Scenario: A back-off on first, middle, empty, last and idle pages
    Given a backlog of 3 events
    And pages of 1, 1, 0 then 1 event
    And a back-off of 130ms, 250ms, 170ms, 290ms, 210ms, 150ms then 5ms
    When 1 event arrives once the client has caught up
    Then the client respects every wait
    And the client stores every event exactly once

  @assumed @D9 @A11
  Scenario: A back-off on every page of an idle feed
    Given a backlog of 1 event
    And a back-off of 90ms to 150ms
    When 1 event arrives once the client has caught up
    Then the client respects every wait
    And the client stores every event exactly once

  @documented @D9
  Scenario: Many different back-offs
    Given a backlog of 12 events
    And pages of 1 event
    And a back-off of 120ms to 300ms
    And waits are timed closely
    Then the client respects every wait
    And the client stores every event exactly once

  @documented @D9
  Scenario: A long back-off in mid-backlog
    Given a backlog of 3 events
    And pages of 1, 1, 0 then 1 event
    And a long back-off on pages 2 and 3
    Then the client respects every wait
    And the client stores every event exactly once

  @documented @D9
  Scenario: A long back-off at the end of the feed
    Given a backlog of 1 event
    And a long back-off on pages 1 and 2
    When 1 event arrives once the client has caught up
    Then the client respects every wait
    And the client stores every event exactly once

  @smoke @assumed @A11
  Scenario: Throttled at the start and in mid-backlog
    Given a backlog of 10 events
    And pages of 2 events
    And waits are timed closely
    When the client is throttled for 150ms at calls 1, 4 and 6
    Then the client respects every wait
    And the client stores every event exactly once

  @assumed @A11
  Scenario: Throttled for over a second
    Given a backlog of 6 events
    And pages of 2 events
    When the client is throttled for 1200ms at calls 2 and 4
    Then the client respects every wait
    And the client stores every event exactly once

  # Clients often recover in code of their own, which has no wait.
  @documented @D9
  Scenario: A back-off after an error and after an expiry
    Given a backlog of 10 events
    And pages of 2 events
    And a back-off of 100ms
    When the service answers 500 at call 2
    And the cookies expire at call 4
    Then the client respects every wait
    And the client stores every event exactly once

  # Each comes twice, since one early call can be a reply that was never read.
  @assumed @A11 @D9
  Scenario: Throttled after an error and after an expiry
    Given a backlog of 24 events
    And pages of 3 events
    And a back-off of 80ms
    When the service answers 500 at calls 2 and 6
    And the cookies expire at calls 10 and 14
    And the client is throttled for 150ms at calls 3, 7, 11 and 15
    Then the client respects every wait
    And the client stores every event exactly once
