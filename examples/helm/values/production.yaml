audience: production
