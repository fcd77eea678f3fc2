# A cluster that follows demand, with more kept ready in working hours: see docs/sizing.md.
supervisors:
  min: 0
  max: 8
  memory: 8GiB
  cooldown: 10m
schedule:
  - {cron: "0 8 * * MON-FRI", timezone: Europe/Paris, min: 4, max: 16}
  - {cron: "0 20 * * *", timezone: Europe/Paris, min: 0, max: 8}
