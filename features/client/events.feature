@events
Feature: Events
  Only EventId tells events apart, and an event may hold any text and any further fields.

  @ens-only @assumed @A2
  Scenario: Orders of several items
    Given a backlog of 24 events with multi-item orders
    And pages of 7 events
    Then the client stores every event exactly once

  @assumed @A1
  Scenario: Events that share a timestamp across pages
    Given a backlog of 5 events that share one timestamp
    And a backlog of 2 events
    And pages of 2 events
    Then the client stores every event exactly once

  @assumed @A1
  Scenario: A later event shares the timestamp of the last one stored
    Given a backlog of 2 events
    And all events share one timestamp
    When 2 events arrive once the client has caught up
    Then the client stores every event exactly once

  # The pieces split characters of several bytes, and the kill makes the client read back what it wrote.
  # Plain events are the most, so that a column which damages the others is still known for the title.
  @assumed @A9
  Scenario: Awkward text
    Given a backlog of 9 events with awkward text
    And a backlog of 21 events
    And pages of 3, 3, 3, 3 then 9 events
    When the reply comes in pieces at calls 1 and 2
    And the client is killed awaiting its reply at call 4
    Then the client stores every event exactly once

  @assumed @A9
  Scenario: Unknown fields
    Given a backlog of 6 events
    And pages of 2 events
    When the reply has unknown fields at calls 1, 2 and 4
    Then the client stores every event exactly once

  # Each event in turn is the last one stored when the client starts again, and must tell it where to reopen.
  @assumed @A13 @A7
  Scenario: Untidy events, each read back after a kill
    Given a backlog of 12 untidy events
    And a backlog of 1 event
    And pages of 1 event
    When the client is killed awaiting its reply after each page with new events
    And the cookies expire at the same time
    Then the client stores every event exactly once

  # The reopened read sends them all again, so the client must know each from its own store.
  @assumed @A13 @A7
  Scenario: Untidy and awkward events with one timestamp, then a kill and an expiry
    Given a backlog of 12 untidy events
    And a backlog of 9 events with awkward text
    And a backlog of 20 events
    And all events share one timestamp
    And pages of 7 events
    When the client is killed awaiting its reply once the client has caught up
    And the cookies expire at the same time
    And 2 events arrive at the same time
    Then the client stores every event exactly once

  # Reordered JSON has its keys reversed, and XML other prefixes. Spaced replies have white space and escapes.
  @assumed @A9
  Scenario Outline: Replies that are <spelling>
    Given a backlog of 9 events with awkward text
    And a backlog of 15 events
    And pages of 5 events
    And cookies that are full of punctuation
    And every reply is <spelling>
    When the client is throttled for 60ms at calls 2 and 4
    And the client is killed awaiting its reply at call 6
    And the cookies expire at the same time
    Then the client stores every event exactly once

    Examples:
      | spelling  |
      | reordered |
      | spaced    |
