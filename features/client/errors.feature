@errors
Feature: Passing errors
  After an error the client pauses and sends the same request again. It keeps nothing of a broken reply.

  @documented @D11
  Scenario Outline: <name>
    Given a backlog of 20 events
    And pages of 4 events
    When <fault> at calls 1 and 5
    Then the client stores every event exactly once

    Examples:
      | name                          | fault                         |
      | An internal error             | the service answers 500       |
      | An HTML error from a gateway  | a gateway answers 502 in HTML |
      | A reset connection            | the connection is reset       |
      | A reply that is lost          | the reply is lost             |
      | A reply that is slow          | the reply is delayed by 200ms |

    @smoke
    Examples:
      | name                          | fault                         |
      | A reply that is cut short     | the reply is cut short        |

  @documented @D11
  Scenario: A call that is never answered
    Given a backlog of 6 events
    And pages of 2 events
    When the call is never answered at calls 1 and 3
    Then the client stores every event exactly once

  @documented @D11
  Scenario: A reply that stops halfway
    Given a backlog of 6 events
    And pages of 2 events
    When the reply stops halfway at calls 1 and 3
    Then the client stores every event exactly once

  @assumed @A11
  Scenario: An outage
    Given a backlog of 9 events
    And pages of 3 events
    When an outage of 14 calls begins at call 3
    Then the client pauses between failing calls
    And the client stores every event exactly once

  @assumed @A11
  Scenario Outline: <name>
    Given a backlog of 9 events
    And pages of 3 events
    When <fault>
    Then the client pauses between failing calls
    And the client stores every event exactly once

    Examples:
      | name                                   | fault                                    |
      | No network when the client starts      | the network fails for 14 calls at call 1 |
      | A gateway that fails for several calls | a gateway fails for 14 calls at call 2   |

  @documented @D11
  Scenario: A service that is often unavailable
    Given a backlog of 16 events
    And pages of 1 to 4 events
    When the service answers 503 on 25% of calls
    Then the client stores every event exactly once
