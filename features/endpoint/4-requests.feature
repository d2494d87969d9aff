@requests
Feature: Requests
  A request that the protocol forbids is refused with the fault that says why.

  @documented @D4
  Scenario: A read with no starting point
    When GetEvents is sent neither StartDate nor QuantityLimit
    Then it is refused with InvalidParameter

  @assumed @D4
  Scenario: An unknown event type
    When GetEvents is sent the event type "no-such-type"
    Then it is refused with UnsupportedEventType

  @documented @D5 @D6
  Scenario Outline: <operation> with <parameter>
    Given a read that has reached the end
    When <operation> is sent <parameter>
    Then it is refused with InvalidParameter

    Examples:
      | operation | parameter         |
      | GetEvents | QuantityLimit -1  |
      | GetEvents | EventsPerPage -1  |
      | GetEvents | EventsPerPage 0   |
      | GetEvents | EventsPerPage 201 |
      | GetMore   | EventsPerPage 0   |
      | GetMore   | EventsPerPage 201 |

  @assumed @A10
  Scenario: Credentials
    Then the token works as the password of HTTP Basic
    And an unknown token is refused, unless the endpoint is open to all
