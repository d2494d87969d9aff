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

  @alone @assumed @A4
  Scenario: The feed's end moves on during a read
    Given a read that has more pages
    When more events happen
    Then the read has them before it says that it has ended

  @alone @documented @D6 @D7 @D8
  Scenario: More events happen after the end than a page takes
    Given a read that has more pages
    When it is followed to the end and polled once more
    And more events happen
    Then the read has them before it says that it has ended

  @alone @documented @D11
  Scenario: A poll that brought events is sent again
    Given a read that has reached the end
    When more events happen
    Then each of its cookies resumes at the same place when sent again

  @alone @assumed @A4 @D11
  Scenario: An empty poll is sent again after more events happen
    Given a read that has reached the end
    When it keeps the cookie that an empty poll sent
    And more events happen
    Then the read has them before it says that it has ended
