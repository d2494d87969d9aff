@paging
Feature: Paging
  A client follows the cookie from page to page, and keeps it at the end for events that happen later.

  @documented @D7 @D8
  Scenario: A backlog of several pages
    Given a backlog of 23 events
    And pages of 5 events
    Then the client stores every event exactly once

  @documented @D8
  Scenario: A backlog that fits on the first page
    Given a backlog of 1 event
    Then the client stores every event exactly once

  @documented @D6
  Scenario: Pages as large as the client asks for
    Given a backlog of 2 full pages
    And a backlog of 3 events
    Then the client stores every event exactly once

  @smoke @assumed @A4
  Scenario: Short and empty pages in mid-backlog
    Given a backlog of 12 events
    And pages of 0, 3, 0, 1, 0, 0, 2 then 4 events
    Then the client stores every event exactly once

  @documented @D8
  Scenario: Events arrive on a feed that began empty
    Given pages of 3 events
    When 1 event arrives once the client has caught up
    And 7 events arrive once the client has caught up
    Then the client stores every event exactly once

  @documented @D7
  Scenario: Events arrive during a read
    Given a backlog of 7 events
    And pages of 3 events
    When 2 events arrive at calls 2, 3 and 5
    Then the client stores every event exactly once
