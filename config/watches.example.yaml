# yaml-language-server: $schema=watches.schema.json
#
# Recipes to copy into your own watches.yaml. docs/config.md lists every setting.

listen: 8642                          # /healthz, /metrics and the feeds, on loopback

defaults:                             # any watch setting
  every: 30m
  notify:
    - ${SLACK_URL}                    # an Apprise URL, read from the environment
    - webhook: https://example.org/hook

watches:
  # Tell me of bargains, and of any cut of over a tenth.
  bargains:
    url: https://example.org/books
    fields:
      title: {example: The Salt Road}
      price: {example: £12.99, type: price}
    alerts:
      - where: price < 10
      - when: changed
        where: price < old.price * 0.9

  # New Python jobs on the first three pages, each weekday morning.
  python-jobs:
    url: https://example.org/jobs
    cron: 0 8 * * mon-fri
    timezone: Europe/Amsterdam
    pages: 3
    records: li.job
    fields:
      title: h2 a
      link: {css: h2 a, attr: href, type: url}
      applicants: {css: .applicants, regex: '\d+', type: number}
    ignore: [applicants]              # stored, but never a change
    alerts:
      - when: added
        where: title like '%python%'
    feed: feeds/python-jobs.xml

  # Prose instead of a list: each paragraph is a record.
  terms:
    url: https://example.org/terms
    every: 1d
    text: true
    within: '#content'
    exclude: [.last-updated]

  # A page behind a login, whose list is drawn by JavaScript.
  orders:
    url: https://example.org/account/orders
    cookies:
      session: ${SHOP_SESSION}
    render: true
    wait_for: table.orders
    repair: ask                       # propose a repair, and wait for approval

  # A JSON endpoint that takes a POST.
  releases:
    url: https://example.org/api/search
    headers:
      Authorization: Bearer ${API_TOKEN}
      Content-Type: application/json
    body: '{"kind": "release"}'
    health: {failures: 6, remind: 12h}
