@cookies
Feature: Cookies
  A cookie works from its BackOffTime until its TimeToLive, as often as it is sent, and only as it was issued.

  @documented @D10 @A5
  Scenario: A cookie expires
    Given a read that has more pages
    When it is followed to the end and polled once more
    Then each of its cookies is expired after its TimeToLive

  @documented @D10 @A5
  Scenario: A cookie does not expire early
    Given a read that has more pages
    Then its cookie works late in its TimeToLive

  @documented @D10 @A5
  Scenario: Using a cookie does not lengthen its life
    Given a read that has more pages
    Then its cookie works late in its TimeToLive
    And its first cookie is expired after its TimeToLive

  @documented @D8 @D10
  Scenario: An idle read lives as long as it is polled
    Given a read that has reached the end
    Then polling keeps it alive beyond one TimeToLive

  @documented @D7 @D8
  Scenario: An idle feed can be polled
    Given a read that has reached the end
    Then polling it 3 times brings a new cookie each time and no event twice

  @documented @D11 @A5
  Scenario: A cookie can be used again
    Given a read that has more pages
    Then each of its cookies resumes at the same place when sent again

  @documented @D11 @A5
  Scenario: The cookie of the last page can be used again
    Given a read that has reached the end
    Then each of its cookies resumes at the same place when sent again

  # These are the only calls that break a rule of throttling. Leave them out with --tags "not @early".
  @early @documented @D9 @A5
  Scenario Outline: An early call on a read that <state>
    Given a read that <state>
    Then its cookie is refused <when>
    And its cookie works once its BackOffTime has passed

    Examples:
      | state               | when    |
      | has more pages      | at once |
      | has reached the end | at once |
      | is idle             | at once |

  @early @documented @D9
  Scenario: An early call for a third page
    Given a read that has more pages
    Then its cookie works once its BackOffTime has passed
    And its cookie is refused at once

  @early @documented @D9
  Scenario: A call late in the back-off
    Given a read that has more pages
    Then its cookie is refused late in its BackOffTime
    And its cookie works once its BackOffTime has passed

  @documented @D9
  Scenario: A call just after the back-off
    Given a read that has more pages
    Then its cookie works once its BackOffTime has passed

  @assumed @A6
  Scenario Outline: A cookie that is sent <how>
    Given a read that has reached the end
    When its cookie is sent <how>
    Then it is refused with InvalidPagingCookie

    Examples:
      | how                        |
      | as junk                    |
      | cut short                  |
      | with one character changed |
      | by another account         |
