fixed:
  type: ingot
prompts:
  path:
    hint: the warehouse's file
    default: warehouse.ingot
  schema:
    default: analytics
  threads:
    type: int
    default: 4
