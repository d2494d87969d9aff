@deploys
Feature: The client's own world fails
  Deploys stop a client in mid-read, disks fill, and two copies run at once. None of that may lose or repeat an event.

  @documented @D11
  Scenario: Stopped politely in mid-read
    Given a backlog of 21 events
    And pages of 3 events
    And a back-off of 5ms, 5ms, 5ms, 5ms, 200ms then 5ms
    When the client is stopped politely awaiting its reply at call 3
    And the client is stopped politely in its back-off at call 5
    Then the client stores every event exactly once

  # A full store still takes a small file, so the cookie can be saved where its events cannot.
  @documented @D11
  Scenario Outline: A store that <fails>
    Given a backlog of 90 events
    And pages of 30 events
    When the store <fails> at call 2
    Then the client stores every event exactly once

    Examples:
      | fails              |
      | runs out of space  |
      | refuses all writes |

  # A client that keeps a failed write in memory and goes on loses it only if it dies meanwhile.
  @documented @D11
  Scenario: Killed while the store is full
    Given a backlog of 180 events
    And pages of 30 events
    When the store runs out of space at call 2
    And the client is killed awaiting its reply at call 6
    Then the client stores every event exactly once

  # Events arrive while both run. Then the first is killed, and the second must take over.
  @overlap @documented @D11
  Scenario: Two copies run at once
    Given a backlog of 9 events
    And pages of 3 events
    When a second copy of the client starts at call 2
    Then the client stores every event exactly once
