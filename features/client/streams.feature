@streams
Feature: Several streams
  A stream is one account's events of one type. Each has its own cookie, last date and waits.
  These scenarios are for a client that is given several, with --event-types or --account-count.

  Background:
    Given the client reads several streams

  @assumed @A1 @A6
  Scenario: Several streams are read side by side
    Given a backlog of 12 events
    And pages of 2 events
    When the client is killed awaiting its reply at call 3
    And 2 events arrive once the client has caught up
    Then the client stores every event exactly once

  # The empty pages let the others get days ahead, so a last date that they share would skip events.
  @assumed @A1 @A7
  Scenario Outline: The cookies of the <which> stream expire while the others go on
    Given a backlog of 12 events
    And pages of 4 events
    When the page is empty at calls 2, 3, 4, 5 and 6 on the <which> stream
    And the cookies expire at call 7 on the <which> stream
    Then the client stores every event exactly once

    Examples:
      | which |
      | first |
      | last  |

  @assumed @A1
  Scenario: A call of the last stream is never answered while the others go on
    Given a backlog of 8 events
    And pages of 2 events
    When the call is never answered at call 2 on the last stream
    Then the client stores every event exactly once

  @ens-only @assumed @A11
  Scenario: The last stream is throttled while the others go on
    Given a backlog of 10 events
    And pages of 2 events
    When the client is throttled for 300ms at calls 2, 4 and 6 on the last stream
    Then the client respects every wait
    And the client stores every event exactly once
