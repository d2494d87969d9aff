@size
Feature: Big backlogs
  A client has no limit on pages, events or age. A slow client gets a smaller backlog, and the summary says how far it went.

  # The first expiry leaves thousands unread, which a client that reopens by count would pass over.
  # The first arrival moves the last stored date on, so that a later expiry cannot bring back what was lost.
  @documented @D7 @A7
  Scenario: A thousand uneven pages, then an expiry and a kill
    Given a backlog of up to 1050 uneven pages
    And a back-off of 0s
    When the cookies expire at call 3
    And 3 events arrive once the client has caught up
    And the cookies expire once the client has caught up
    And 3 events arrive at the same time
    And the client is killed awaiting its reply once the client has caught up
    And the cookies expire at the same time
    And 3 events arrive at the same time
    Then the client stores every event exactly once

  @assumed @A1 @A7
  Scenario: Thousands of events with one timestamp, then an expiry and a kill
    Given a backlog of up to 2100 events
    And all events share one timestamp
    And a back-off of 0s
    When the cookies expire once the client has caught up
    And 3 events arrive at the same time
    And the client is killed awaiting its reply once the client has caught up
    And the cookies expire at the same time
    And 3 events arrive at the same time
    Then the client stores every event exactly once

  @documented @D5 @A7
  Scenario: A history of weeks, with an expiry and a kill
    Given a backlog of 4 events that share one timestamp
    And a backlog of 60 events
    And the backlog spans 40 days
    And pages of 3, 3, 3, 3 then 12 events
    When the cookies expire at call 2
    And the client is killed awaiting its reply at call 5
    And the cookies expire at calls 5 and 10
    Then the client stores every event exactly once
