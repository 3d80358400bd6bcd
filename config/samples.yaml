# yaml-language-server: $schema=watches.schema.json
#
# Watches on the pages in ../samples, so they work without a network:
#
#   islm-watch --config config/samples.yaml --db /tmp/samples.db check

watches:
  # A URL alone: the main list is found and its fields are named.
  books-mined:
    url: ../samples/books.html        # a path is counted from this file

  # By example: the values of one record, as the page shows them.
  books:
    url: ../samples/books.html
    fields:
      title: {example: The Salt Road}
      price: {example: £12.99, type: price}

  # By selectors. A bare string is CSS; quote one that holds a #.
  jobs:
    url: ../samples/jobs.html
    records: li.job
    fields:
      title: h2 a
      link: {css: h2 a, attr: href, type: url}
      posted: {xpath: .//time, type: date}
    key: link

  # Fields without `records`: the page is one record.
  kettle:
    url: ../samples/kettle.html
    fields:
      price: {css: .price, type: price}
      stock: {css: .stock, type: availability}
