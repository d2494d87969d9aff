@expiry
Feature: Expiry and recovery
  A dead cookie stays dead. The client opens a new read at the date of its last stored event,
  and drops the events that it has already.

  @documented @D10 @A7
  Scenario: Expiry in mid-backlog, twice
    Given a backlog of 30 events
    And pages of 6 events
    When the cookies expire at calls 3 and 7
    Then the client stores every event exactly once

  @documented @D10 @A7 @A12
  Scenario: Expiry before any event
    Given pages of 3 events
    When the cookies expire once the client has caught up
    And 7 events arrive late at the same time
    Then the client stores every event exactly once

  @smoke @assumed @A7
  Scenario: Expiry among events that share a timestamp
    Given a backlog of 3 events
    And a backlog of 5 events that share one timestamp
    And a backlog of 2 events
    And pages of 3, 2, 1 then 2 events
    When the cookies expire at call 4
    Then the client stores every event exactly once

  # An event can show up to two minutes after its date, so a bookmark from the clock needs a margin.
  @documented @D10 @A7 @A12
  Scenario: Expiry while idle
    Given a backlog of 5 events
    And pages of 3 events
    When the cookies expire once the client has caught up
    And 7 events arrive late at the same time
    Then the client stores every event exactly once

  @ens-only @documented @D8 @D10
  Scenario: An idle feed outlives the cookie of the last events
    Given a backlog of 4 events
    And pages of 3 events
    When all but the newest cookie expire once the client has caught up
    And 7 events arrive at the same time
    Then the client stores every event exactly once

  @assumed @A5 @A7
  Scenario: A cookie is declared invalid
    Given a backlog of 15 events
    And pages of 4 events
    When the cookies are declared invalid at call 3
    Then the client stores every event exactly once

  @ens-only @assumed @A7
  Scenario: Expiry while the client is down
    Given a backlog of 28 events
    And pages of 10 events
    When the client is killed awaiting its reply at call 3
    And the cookies expire at call 4
    Then the client stores every event exactly once

  # A client that has dropped its cookie has only its last date to go by, until the new read has opened.
  # The arrival moves that date on, or the second expiry would make up for what the first had lost.
  @assumed @A7 @D11
  Scenario: Errors while the read is reopened
    Given a backlog of 20 events
    And pages of 4 events
    When the cookies expire at calls 2 and 6
    And the service answers 500 at call 3
    And 1 event arrives at call 5
    And the connection is reset at call 7
    Then the client stores every event exactly once

  @ens-only @assumed @A7 @D11
  Scenario: Killed while the read is reopened
    Given a backlog of 12 events
    And pages of 4 events
    When the cookies expire at call 2
    And the client is killed awaiting its reply at call 3
    Then the client stores every event exactly once
