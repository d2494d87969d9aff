@crash
Feature: Crashes
  A client stores a page's events and its cookie together, so that a kill at any moment loses and repeats nothing.
  The kills are samples: a pass is evidence, not proof.

  @smoke @documented @D11
  Scenario: Killed in mid-backlog
    Given a backlog of 12 events
    And pages of 3 events
    When the client is killed awaiting its reply at call 3
    Then the client stores every event exactly once

  @documented @D11
  Scenario: Killed on the first call and when idle
    Given a backlog of 4 events
    And pages of 3 events
    When the client is killed awaiting its reply at call 1
    And the client is killed awaiting its reply once the client has caught up
    And 2 events arrive at the same time
    Then the client stores every event exactly once

  @documented @D11
  Scenario: Killed while writing its state
    Given a backlog of 6 events
    And pages of 3 events
    When the client is killed 8 times as it changes its state
    Then the client stores every event exactly once

  # A large page overflows write buffers, so a kill can leave half a line.
  @documented @D11
  Scenario: Killed while writing a large page
    Given a backlog of 3 full pages
    When the client is killed 4 times as it changes its state
    Then the client stores every event exactly once

  # With no back-off, all the time between a reply and the next call is the client's own.
  @documented @D11
  Scenario: Killed while handling a page
    Given a backlog of 6 events
    And pages of 3 events
    And a back-off of 0s
    When the client is killed 14 times as it handles a page
    Then the client stores every event exactly once
