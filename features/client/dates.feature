@dates
Feature: Dates
  A date is an instant, whatever its offset and whatever the client's own time zone.
  In each scenario the client must reopen its read at many different dates.

  @assumed @A7
  Scenario Outline: Expiries <when>
    Given a backlog of <events> events
    And the backlog runs from <from> to <to>
    And the client's time zone is <zone>
    And pages of 3 events
    When the cookies expire after each page with new events
    Then the client stores every event exactly once

    # The American hour repeats four times, from the east coast to the west.
    Examples:
      | when                                | events | from              | to                | zone             |
      | in the hour that repeats in the US  | 25     | 2025-11-02T04:40Z | 2025-11-02T10:40Z | America/New_York |
      | in the hour that repeats in Europe  | 13     | 2025-10-25T23:40Z | 2025-10-26T02:40Z | Europe/Berlin    |
      | at the end of a year                | 13     | 2024-12-30T06:00Z | 2025-01-01T18:00Z | Pacific/Auckland |
      | at the end of a February of 29 days | 13     | 2024-02-28T12:00Z | 2024-03-02T00:00Z | Asia/Kolkata     |

  @assumed @A7
  Scenario: Expiries among dates with offsets other than Z
    Given a backlog of 17 events
    And the backlog runs from 2025-06-01T10:00Z to 2025-06-01T14:00Z
    And dates are written with offsets other than Z
    And pages of 2 events
    When the cookies expire after each page with new events
    And the client is killed awaiting its reply at calls 6 and 11
    Then the client stores every event exactly once
