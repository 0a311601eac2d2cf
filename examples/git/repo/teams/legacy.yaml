team:
  name: legacy
active: false
