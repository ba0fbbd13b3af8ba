-- The public view gains each call's label and its last override.

{replace_log_view} AS SELECT
    id, {created_at_as_timestamp} AS created_at,
    decision, version, mode, source, reason, rule, score, elapsed, input, rule_value, llm_value,
    agrees, surface, differences AS details, model, detail, tags,
    (SELECT value FROM eitherway_labels WHERE record_id = r.id AND decision = r.decision) AS label,
    (
        SELECT value FROM eitherway_overrides o WHERE record_id = r.id AND decision = r.decision
        ORDER BY o.id DESC LIMIT 1
    ) AS override
FROM eitherway_records r;
