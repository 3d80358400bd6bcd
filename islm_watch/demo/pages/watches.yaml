# The demo's watches: one for each way to begin.
workers: 1

defaults:
  every: 1s
  delay: 0s

watches:
  shop:                         # by selectors
    url: {{shop}}
    records: .product
    fields:
      name: .name a
      price: {css: .price, type: price}
      stock: {css: .stock, type: availability}
      link: {css: .name a, attr: href, type: url}

  jobs:                         # by example: one record, as the page shows it
    url: {{jobs}}
    fields:
      title: {example: Site Reliability Engineer}
      company: {example: Quillon Freight}
      place: {example: Rotterdam}
      salary: {example: '€78,000', type: price}
      posted: {example: 1 day ago}

  notices:                      # by URL alone: the list and its fields are found
    url: {{notices}}

  flats:                        # each flat's own page is read too; its fields are found
    url: {{flats}}
    records: .flat
    fields:
      title: h2 a
      rent: {css: .rent, type: price}
      link: {css: h2 a, attr: href, type: url}
    follow: true
