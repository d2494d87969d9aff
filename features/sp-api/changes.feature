@sp-api @changes
Feature: Orders change, and show late
  The last page has no token, so each poll is a new search from a bookmark. Of the events that arrive, every third is a
  change to a recent order. Each becomes readable almost two minutes after its date.

  # Most shipped orders come shipped, so that a column which is never updated is still known for what it holds.
  @smoke @documented @S4 @S5
  Scenario: An order changes after it was stored
    Given a backlog of 36 events
    And pages of 20 events
    When 6 events arrive once the client has caught up
    Then the client stores each order's latest version

  @documented @S5
  Scenario: Orders change in mid-read
    Given a backlog of 6 events
    And pages of 2 events
    When 3 events arrive at calls 2 and 5
    Then the client stores every event exactly once

  @smoke @assumed @S12
  Scenario: An order becomes readable late
    Given a backlog of 3 events
    When 2 events arrive late once the client has caught up
    Then the client stores every event exactly once
