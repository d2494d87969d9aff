@arrivals
Feature: Arrivals
  A read goes on to the events that happen during it and after its end.
  These run last and alone, since a feed that stands still lets the other scenarios be exact.

  @alone @documented @D7 @D8 @A3
  Scenario: Events happen during a read
    Given the latest 8 events
    When they are read in pages of 2 while more events happen
    Then the same events come in the same order

  @alone @documented @D5 @D8
  Scenario: Events happen after a read from now on
    Given the latest 2 events
    When a read from now on is followed while more events happen
    Then the same events come in the same order
