@paging
Feature: Paging
  However a feed is cut into pages, it is the same feed. Every page of every scenario is also checked for
  its size, its order, its dates, its cookie and repeated events.

  @documented @D6 @D7 @A1 @A2 @A8
  Scenario Outline: <events> events in pages of <size>
    Given the latest <events> events
    When they are read in pages of <size>
    Then the same events come in the same order

    Examples:
      | events | size         |
      | 14     | 1            |
      | 20     | 3            |
      | 16     | 7 and then 2 |
      | 410    | 200          |

  @documented @D6
  Scenario: A page has at most 100 events by default
    Given the latest 210 events
    When they are read with no page size
    Then the same events come in the same order

  @documented @D5 @D8 @A4
  Scenario Outline: The last <count> events in pages of 3
    Given the latest 12 events
    When the last <count> are asked for in pages of 3
    Then exactly those come, and the last page says that it is the last

    Examples:
      | count |
      | 0     |
      | 2     |
      | 3     |
      | 4     |
      | 6     |

  @documented @D5
  Scenario: A StartDate after the newest event
    Given the latest 4 events
    Then a read from after the newest brings none of them

  @documented @D5
  Scenario: A StartDate around the newest event
    Given the latest 20 events
    Then reads from before, at and after the last of them begin at the right event

  @documented @D5
  Scenario: A StartDate around the oldest event
    Given the oldest events
    Then reads from before, at and after the first of them begin at the right event

  @assumed @D5 @A3
  Scenario Outline: StartDate and QuantityLimit together, where <later> starts later
    Given the latest 30 events
    When the last <count> are asked for from the date of event <event>
    Then exactly those come, and the last page says that it is the last

    Examples:
      | later         | count   | event |
      | StartDate     | 1000000 | 20    |
      | QuantityLimit | 3       | 1     |
      | a limit of 0  | 0       | 1     |
