team:
  name: payments
active: true
