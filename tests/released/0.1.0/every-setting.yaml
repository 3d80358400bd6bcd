# Every key of the config, in each of its spellings.
workers: 2
concurrency: 8
browser: chromium
broker: redis://127.0.0.1:6379/0
listen: 127.0.0.1:8750
retention: {runs: 30d, pages: 90d}
x-shared: &shared
  tags: [home, lamps]

defaults:
  every: 30m
  notify: json://127.0.0.1/alerts

watches:
  short: https://example.org/news
  request:
    <<: *shared
    url: https://example.org/search?page={page}
    method: POST
    body: q=lamp
    headers: {X-Token: "${SHOP}"}
    cookies: {region: north}
    auth: {username: me, password: "${SHOP}"}
    proxy: http://127.0.0.1:3128
    timeout: 20
    delay: 500ms
    encoding: gbk
    verify: false
    robots: false
    pages: 3
    cron: 0 8 * * mon-fri
    timezone: Asia/Shanghai
    enabled: false
    notify: null
  browser:
    url: https://example.org/app
    auth: "me:${SHOP}"
    render: true
    wait_for: {css: li.lamp}
    scroll: true
    pages: 2
    next: {xpath: "//a[@rel='next']"}
    health: false
    template: "{item} {link}"
  prose:
    url: https://example.org/terms
    auth: [me, "${SHOP}"]
    text: true
    within: main
    exclude: [.advert, {xpath: //aside}]
    repair: off
  lamps:
    url: https://example.org/lamps
    every: 1h30m
    records: {xpath: //li}
    fields:
      title: h2
      link: {css: a, attr: href, type: url, required: true}
      picture: {xpath: .//img/@src, type: image}
      price: {css: .price, type: price}
      watts: {css: .power, type: number, regex: '\d+'}
      listed: {css: time, type: date}
      stock: {css: .stock, type: availability}
      colours: {css: .colour, type: text, many: true}
    key: [link, title]
    locale: en_GB
    ignore: listed
    repair: ask
    feed: feeds/{watch}.atom
    notify:
      - {webhook: "https://example.org/hook", headers: {X-Token: "${SHOP}"}, timeout: 5s}
      - {command: [cat], timeout: 1m}
    alerts:
      - when: [added, changed, removed, returned]
      - {when: changed, where: price < old.price * 0.9, notify: "json://127.0.0.1/bargains"}
      - where: title regexp '(?i)cedar'
    template: {title: "{count} at {watch}: {summary}", line: "{kind} {change} {old.price}"}
    health: {failures: 5, remind: 12h}
  by-example:
    url: https://example.org/lamps
    fields:
      title: {example: Cedar Lamp}
    repair: auto
