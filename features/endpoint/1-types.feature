@types
Feature: Event types
  A service says which types of event it offers.

  @alone @documented @D1 @D2
  Scenario: Order events are supported
    Then the event type "ssn" is supported
    And the event type "no-such-type" is not supported

  @documented @D1 @D3
  Scenario: An empty MatchString lists all types
    When all event types are listed
    Then the list has "Sold, Ship Now"
    And each type in the list is supported and can be read

  @documented @D3
  Scenario: MatchString is a Java or Perl regular expression for the name
    When the event types that match "^Sold(?=,).*\bNow$" are listed
    Then the list has "Sold, Ship Now"
    When the event types that match "^ssn$" are listed
    Then the list lacks "Sold, Ship Now"

  @assumed @A8
  Scenario: MatchString is searched for anywhere in the name
    When the event types that match "Ship" are listed
    Then the list has "Sold, Ship Now"

  @assumed @D3
  Scenario: A MatchString that is no regular expression
    When the event types that match "(" are listed
    Then it is refused with InvalidParameter
