@sp-api @tokens
Feature: Paging tokens and access tokens

  @documented @S3 @S11
  Scenario: A read of several pages
    Given a backlog of 9 events
    And pages of 2 events
    Then the client stores every event exactly once

  # Its life is stated, so a client may renew it by the clock, or when it is refused. It dies only at the calls named.
  @smoke @assumed @S8 @S10
  Scenario: An access token dies in mid-read
    Given a backlog of 9 events
    And pages of 2 events
    And access tokens that last 1s
    When the access tokens expire at calls 3 and 6
    Then the client stores every event exactly once
