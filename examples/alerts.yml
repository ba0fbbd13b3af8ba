# Prometheus alert rules for `eitherway serve`, or for OpenTelemetry's Prometheus exporter.
# Every replica reports the same budget and learner, so those take `max`, and counts take `sum`.
groups:
  - name: eitherway
    rules:
      - alert: ManyFallbacks
        expr: |
          sum by (eitherway_decision) (rate(eitherway_decisions_total{eitherway_reason=~
            "timeout|unavailable|rate_limited|misconfigured|refused|invalid|rejected|error"}[10m]))
          / sum by (eitherway_decision) (rate(eitherway_decisions_total[10m])) > 0.1
        for: 5m
        annotations:
          summary: Over a tenth of the calls of {{ $labels.eitherway_decision }} fall back.
      - alert: BreakerOpen
        expr: max by (eitherway_decision) (eitherway_breaker_open) == 1
        for: 2m
        annotations:
          summary: A model of {{ $labels.eitherway_decision }} is down.
      - alert: BudgetLow
        expr: max by (eitherway_budget) (eitherway_budget_used) > 0.8
        annotations:
          summary: Under a fifth of the budget {{ $labels.eitherway_budget }} is left.
      - alert: CostHigh
        expr: sum by (eitherway_decision) (increase(eitherway_model_cost_total[1h])) > 5
        annotations:
          summary: '{{ $labels.eitherway_decision }} has cost over $5 in an hour.'
      - alert: RecordsDropped
        expr: sum(increase(eitherway_records_dropped_total[10m])) > 0
        annotations:
          summary: The log is losing records.
      - alert: StoreAway
        expr: min(eitherway_store_up) == 0
        for: 2m
        annotations:
          summary: The store cannot be read, so a new pause would not be obeyed.
      - alert: AuditsDiffer
        # At twice the limit, and over 50 audits, so that chance alone seldom fires it.
        expr: |
          sum by (eitherway_decision) (increase(eitherway_audits_total{eitherway_result="differed"}[6h]))
          / (sum by (eitherway_decision) (increase(eitherway_audits_total{eitherway_result!="failed"}[6h])) > 50)
          > 2 * max by (eitherway_decision) (eitherway_max_disagreement)
        annotations:
          summary: The skipped calls of {{ $labels.eitherway_decision }} differ too often.
      - alert: LearnerStopped
        expr: max by (eitherway_decision) (eitherway_learner_stopped) == 1
        for: 15m
        annotations:
          summary: The learner of {{ $labels.eitherway_decision }} has stopped. `eitherway stats` says why.
