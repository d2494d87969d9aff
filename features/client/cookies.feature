@cookies @ens-only
Feature: Cookies
  A cookie is opaque. It goes back unchanged, even after a trip through the client's store.

  @documented @D7 @A6
  Scenario Outline: Cookies that are <spelling>
    Given a backlog of 8 events
    And pages of 2 events
    And cookies that are <spelling>
    When the client is killed awaiting its reply at call 3
    Then the client sends every cookie back unchanged
    And the client stores every event exactly once

    Examples:
      | spelling            |
      | all digits          |
      | full of punctuation |
      | 4 KiB long          |
