Feature: Found by exploring

  # duplicate-event: the store has more than one copy of 2 events
  Scenario: A schedule that breaks duplicate-event, from seed 1
    Given the seed is 555772705
    And a backlog of 4 events
    When the reply is lost at call 2
    And the cookies expire at call 1
    Then the client conforms
