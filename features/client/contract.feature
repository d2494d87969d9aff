Feature: The client contract
  This scenario runs before all others. It shows that the client starts, reads from ENS_START_DATE and
  stores events where the harness looks, and how long it pauses when idle.

  @contract @smoke @documented @D5 @D8
  Scenario: The client reads from its start date and keeps polling
    Given 3 events from before the start date
    And a backlog of 5 events
    And pages of 2 events
    When 1 event arrives once the client has caught up
    Then the client stores every event exactly once
