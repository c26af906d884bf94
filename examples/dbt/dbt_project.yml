name: rides
profile: rides
flags:
  send_anonymous_usage_stats: false
models:
  +persist_docs: {relation: true, columns: true}
