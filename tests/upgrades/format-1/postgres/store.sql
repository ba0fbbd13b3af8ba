SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.coach_lifters (
    id integer NOT NULL,
    name text NOT NULL,
    profile json NOT NULL
);
CREATE SEQUENCE public.coach_lifters_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.coach_lifters_id_seq OWNED BY public.coach_lifters.id;
CREATE TABLE public.coach_sets (
    id integer NOT NULL,
    lifter_id integer NOT NULL,
    at timestamp without time zone NOT NULL,
    exercise text NOT NULL,
    weight_kg double precision NOT NULL,
    reps integer NOT NULL,
    warmup boolean NOT NULL,
    rpe double precision,
    metres double precision NOT NULL,
    seconds double precision NOT NULL,
    workout_id text,
    target_rpe double precision,
    upheld_max_kg double precision,
    slot text
);
CREATE SEQUENCE public.coach_sets_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.coach_sets_id_seq OWNED BY public.coach_sets.id;
CREATE TABLE public.coach_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.coach_weeks (
    id integer NOT NULL,
    lifter_id integer NOT NULL,
    monday date NOT NULL,
    snapshot json NOT NULL
);
CREATE SEQUENCE public.coach_weeks_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.coach_weeks_id_seq OWNED BY public.coach_weeks.id;
CREATE TABLE public.coach_workouts (
    id text NOT NULL,
    lifter_id integer NOT NULL,
    day date NOT NULL,
    jit_strategy text NOT NULL,
    workout json NOT NULL
);
CREATE TABLE public.eitherway_counts (
    span integer NOT NULL,
    start bigint NOT NULL,
    decision text NOT NULL,
    measure text NOT NULL,
    label text NOT NULL,
    amount bigint NOT NULL
);
CREATE TABLE public.eitherway_records (
    id text NOT NULL,
    created_at double precision NOT NULL,
    decision text NOT NULL,
    version text,
    mode text NOT NULL,
    source text NOT NULL,
    reason text NOT NULL,
    rule text NOT NULL,
    trust text NOT NULL,
    score double precision,
    elapsed double precision NOT NULL,
    compare_chance double precision NOT NULL,
    input text,
    rule_value text,
    tags text,
    model text,
    llm_result text,
    llm_elapsed double precision,
    llm_value text,
    agrees boolean,
    surface boolean,
    differences text,
    calls integer,
    input_tokens bigint,
    output_tokens bigint,
    attempts text,
    detail text,
    traceback text,
    basis text
);
CREATE VIEW public.eitherway_log AS
 SELECT eitherway_records.id,
    to_timestamp(eitherway_records.created_at) AS created_at,
    eitherway_records.decision,
    eitherway_records.version,
    eitherway_records.mode,
    eitherway_records.source,
    eitherway_records.reason,
    eitherway_records.rule,
    eitherway_records.score,
    eitherway_records.elapsed,
    eitherway_records.input,
    eitherway_records.rule_value,
    eitherway_records.llm_value,
    eitherway_records.agrees,
    eitherway_records.surface,
    eitherway_records.differences AS details,
    eitherway_records.model,
    eitherway_records.detail,
    eitherway_records.tags
   FROM public.eitherway_records;
CREATE TABLE public.eitherway_modes (
    decision text NOT NULL,
    mode text NOT NULL
);
CREATE TABLE public.eitherway_overrides (
    id integer NOT NULL,
    record_id text NOT NULL,
    decision text NOT NULL,
    created_at double precision NOT NULL,
    value text NOT NULL
);
CREATE SEQUENCE public.eitherway_overrides_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.eitherway_overrides_id_seq OWNED BY public.eitherway_overrides.id;
CREATE TABLE public.eitherway_prices (
    model text NOT NULL,
    input_price double precision NOT NULL,
    output_price double precision NOT NULL
);
CREATE TABLE public.eitherway_standing_changes (
    id integer NOT NULL,
    standing_id integer NOT NULL,
    created_at double precision NOT NULL,
    skips boolean NOT NULL,
    compared bigint NOT NULL,
    differed bigint NOT NULL
);
CREATE SEQUENCE public.eitherway_standing_changes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.eitherway_standing_changes_id_seq OWNED BY public.eitherway_standing_changes.id;
CREATE TABLE public.eitherway_standings (
    id integer NOT NULL,
    decision text NOT NULL,
    basis text NOT NULL,
    model text NOT NULL,
    max_disagreement double precision NOT NULL,
    rule text NOT NULL,
    trust text NOT NULL,
    skips boolean NOT NULL,
    tallies text NOT NULL,
    updated_at double precision NOT NULL
);
CREATE SEQUENCE public.eitherway_standings_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.eitherway_standings_id_seq OWNED BY public.eitherway_standings.id;
CREATE TABLE public.eitherway_verdicts (
    record_id text NOT NULL,
    decision text NOT NULL,
    rule text NOT NULL,
    verdict text NOT NULL,
    created_at double precision NOT NULL
);
CREATE TABLE public.eitherway_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.eitherway_writers (
    id text NOT NULL,
    seen_at double precision NOT NULL,
    batch bigint NOT NULL,
    dropped bigint NOT NULL
);
CREATE VIEW public.jit_comparison_logs AS
 SELECT log.id,
    workout.lifter_id AS user_id,
    workout.id AS session_id,
    log.created_at,
    log.input AS jit_input,
    log.rule_value AS formula_output,
    log.llm_value AS llm_output,
    log.details AS divergence,
        CASE log.source
            WHEN 'llm'::text THEN 'llm'::text
            ELSE 'formula_fallback'::text
        END AS strategy_used
   FROM (public.coach_workouts workout
     JOIN public.eitherway_log log ON ((log.id = workout.id)))
  WHERE ((log.mode = 'hybrid'::text) AND (log.reason <> 'final'::text));
ALTER TABLE ONLY public.coach_lifters ALTER COLUMN id SET DEFAULT nextval('public.coach_lifters_id_seq'::regclass);
ALTER TABLE ONLY public.coach_sets ALTER COLUMN id SET DEFAULT nextval('public.coach_sets_id_seq'::regclass);
ALTER TABLE ONLY public.coach_weeks ALTER COLUMN id SET DEFAULT nextval('public.coach_weeks_id_seq'::regclass);
ALTER TABLE ONLY public.eitherway_overrides ALTER COLUMN id SET DEFAULT nextval('public.eitherway_overrides_id_seq'::regclass);
ALTER TABLE ONLY public.eitherway_standing_changes ALTER COLUMN id SET DEFAULT nextval('public.eitherway_standing_changes_id_seq'::regclass);
ALTER TABLE ONLY public.eitherway_standings ALTER COLUMN id SET DEFAULT nextval('public.eitherway_standings_id_seq'::regclass);
INSERT INTO public.coach_lifters VALUES
	(1, 'Me', '{"barbell": {"unit": "kg", "bar": 20.0, "plates": [[25.0, null], [20.0, null], [15.0, null], [10.0, null], [5.0, null], [2.5, null], [1.25, null]]}, "maxes_kg": {}, "week_one": null, "is_set_up": false, "intelligence": true}');
INSERT INTO public.coach_sets VALUES
	(1, 1, '2026-02-23 18:00:00', 'Squat', 100, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(2, 1, '2026-02-23 18:00:00', 'Squat', 100, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(3, 1, '2026-02-23 18:00:00', 'Bench Press', 70, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(4, 1, '2026-02-23 18:00:00', 'Bench Press', 70, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(5, 1, '2026-02-26 18:00:00', 'Deadlift', 130, 4, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(6, 1, '2026-02-26 18:00:00', 'Deadlift', 130, 4, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(7, 1, '2026-02-26 18:00:00', 'Barbell Row', 60, 8, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(8, 1, '2026-02-26 18:00:00', 'Barbell Row', 60, 8, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(9, 1, '2026-03-02 18:00:00', 'Squat', 105, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(10, 1, '2026-03-02 18:00:00', 'Squat', 105, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(11, 1, '2026-03-02 18:00:00', 'Bench Press', 72.5, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(12, 1, '2026-03-02 18:00:00', 'Bench Press', 72.5, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(13, 1, '2026-03-05 18:00:00', 'Deadlift', 135, 4, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(14, 1, '2026-03-05 18:00:00', 'Deadlift', 135, 4, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(15, 1, '2026-03-05 18:00:00', 'Barbell Row', 60, 8, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(16, 1, '2026-03-05 18:00:00', 'Barbell Row', 60, 8, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(17, 1, '2026-03-09 18:00:00', 'Squat', 110, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(18, 1, '2026-03-09 18:00:00', 'Squat', 110, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(19, 1, '2026-03-09 18:00:00', 'Bench Press', 75, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(20, 1, '2026-03-09 18:00:00', 'Bench Press', 75, 5, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(21, 1, '2026-03-12 18:00:00', 'Deadlift', 140, 4, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(22, 1, '2026-03-12 18:00:00', 'Deadlift', 140, 4, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(23, 1, '2026-03-12 18:00:00', 'Barbell Row', 60, 8, false, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(24, 1, '2026-03-12 18:00:00', 'Barbell Row', 60, 8, false, NULL, 0, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.coach_version VALUES
	('0002_weeks');
INSERT INTO public.coach_weeks VALUES
	(1, 1, '2026-02-23', '{"facts": {"monday": "2026-02-23", "workouts": 2, "working_sets": 8, "tonnage_kg": 3700.0, "has_a_slip": false, "best_max_kg": {"squat": 116.667, "bench": 81.667, "deadlift": 147.333}, "sports": {}, "records": [], "is_top_tonnage": false, "streak": 1, "compared_with": null, "gap_weeks": 0}, "unit": "kg", "gate": "first_week", "model": null, "by_code": {"brief": {"text": "This is the first week in the log. The week has 2 workouts, with 8 working sets totalling 3,700 kg. The estimated maxes start at squat 116.7 kg, bench 81.7 kg and deadlift 147.3 kg.", "opening": "", "statements": ["first", "totals", "max"], "closing": ""}, "reason": "first_week", "detail": null, "outcome_id": "18f4c17818b0a7e3f55abdefca96e1d4"}, "by_model": null}'),
	(2, 1, '2026-03-02', '{"facts": {"monday": "2026-03-02", "workouts": 2, "working_sets": 8, "tonnage_kg": 3815.0, "has_a_slip": false, "best_max_kg": {"squat": 122.5, "bench": 84.583, "deadlift": 153.0}, "sports": {}, "records": [{"exercise": "squat", "kind": "weight", "value": 105.0, "previous": 100.0, "reps": 5}, {"exercise": "squat", "kind": "estimated_max", "value": 122.5, "previous": 116.667, "reps": 5}, {"exercise": "bench", "kind": "weight", "value": 72.5, "previous": 70.0, "reps": 5}, {"exercise": "bench", "kind": "estimated_max", "value": 84.583, "previous": 81.667, "reps": 5}, {"exercise": "deadlift", "kind": "weight", "value": 135.0, "previous": 130.0, "reps": 4}, {"exercise": "deadlift", "kind": "estimated_max", "value": 153.0, "previous": 147.333, "reps": 4}], "is_top_tonnage": true, "streak": 2, "compared_with": {"monday": "2026-02-23", "workouts": 2, "working_sets": 8, "tonnage_kg": 3700.0, "has_a_slip": false, "best_max_kg": {"squat": 116.667, "bench": 81.667, "deadlift": 147.333}, "sports": {}}, "gap_weeks": 0}, "unit": "kg", "gate": "inactive_week", "model": null, "by_code": {"brief": {"text": "New records: squat 105 kg for 5 (was 100 kg), deadlift 135 kg for 4 (was 130 kg) and bench 72.5 kg for 5 (was 70 kg). Tonnage rose 3% to 3,815 kg, from 3,700 kg the week before, the most of any week so far. The week has 2 workouts, with 8 working sets totalling 3,815 kg.", "opening": "", "statements": ["lift_record", "Tonnage", "totals"], "closing": ""}, "reason": "inactive_week", "detail": null, "outcome_id": "18f4c1781d5cdfe369d8dc053239854f"}, "by_model": null}'),
	(3, 1, '2026-03-09', '{"facts": {"monday": "2026-03-09", "workouts": 2, "working_sets": 8, "tonnage_kg": 3930.0, "has_a_slip": false, "best_max_kg": {"squat": 128.333, "bench": 87.5, "deadlift": 158.667}, "sports": {}, "records": [{"exercise": "squat", "kind": "weight", "value": 110.0, "previous": 105.0, "reps": 5}, {"exercise": "squat", "kind": "estimated_max", "value": 128.333, "previous": 122.5, "reps": 5}, {"exercise": "bench", "kind": "weight", "value": 75.0, "previous": 72.5, "reps": 5}, {"exercise": "bench", "kind": "estimated_max", "value": 87.5, "previous": 84.583, "reps": 5}, {"exercise": "deadlift", "kind": "weight", "value": 140.0, "previous": 135.0, "reps": 4}, {"exercise": "deadlift", "kind": "estimated_max", "value": 158.667, "previous": 153.0, "reps": 4}], "is_top_tonnage": true, "streak": 3, "compared_with": {"monday": "2026-03-02", "workouts": 2, "working_sets": 8, "tonnage_kg": 3815.0, "has_a_slip": false, "best_max_kg": {"squat": 122.5, "bench": 84.583, "deadlift": 153.0}, "sports": {}}, "gap_weeks": 0}, "unit": "kg", "gate": "active_week", "model": null, "by_code": {"brief": {"text": "New records: squat 110 kg for 5 (was 105 kg), deadlift 140 kg for 4 (was 135 kg) and bench 75 kg for 5 (was 72.5 kg). Tonnage rose 3% to 3,930 kg, from 3,815 kg the week before, the most of any week so far. The week has 2 workouts, with 8 working sets totalling 3,930 kg.", "opening": "", "statements": ["lift_record", "Tonnage", "totals"], "closing": ""}, "reason": "no_model", "detail": "No model is configured. Set EITHERWAY_MODEL, or pass model=.", "outcome_id": "18f4c1781d6cf395657db2c24527b253"}, "by_model": null}');
INSERT INTO public.coach_workouts VALUES
	('18f4c178525d4a5cd0206ed79093e10b', 1, '2026-03-16', 'formula', '{"reason": "no_model", "detail": "No model is configured. Set EITHERWAY_MODEL, or pass model=.", "signals": {"lift": "squat", "week": 1, "day": "heavy", "one_rep_max": 128.3, "base": {"weight": 102.5, "sets": 2, "reps": 5, "reps_max": null, "rpe": 8.5, "rest": 180}, "barbell": {"unit": "kg", "bar": 20.0, "plates": [[25.0, null], [20.0, null], [15.0, null], [10.0, null], [5.0, null], [2.5, null], [1.25, null]]}, "accessory_weights": {"Front Squat": 57.7, "Hip Thrust": 77.0}, "rpe_over_target": null, "days_since_lift": 7, "sets_this_week": {}, "check_in": {"soreness": {"quads": 6}, "sleep": 3, "energy": 3, "cycle_day": null, "disruptions": [], "note": ""}}, "max_source": "estimated from 110 kg for 5 on 2026-03-09", "formula": {"lift": "squat", "unit": "kg", "warmups": [{"weight_kg": 40.0, "weight": 40.0, "reps": 5, "reps_max": null, "plates_per_side": [10.0]}, {"weight_kg": 62.5, "weight": 62.5, "reps": 3, "reps_max": null, "plates_per_side": [20.0, 1.25]}, {"weight_kg": 77.5, "weight": 77.5, "reps": 2, "reps_max": null, "plates_per_side": [25.0, 2.5, 1.25]}, {"weight_kg": 92.5, "weight": 92.5, "reps": 1, "reps_max": null, "plates_per_side": [25.0, 10.0, 1.25]}], "main_sets": [{"weight_kg": 102.5, "weight": 102.5, "reps": 5, "reps_max": null, "plates_per_side": [25.0, 15.0, 1.25]}], "target_rpe": 8.5, "rest_seconds": 180, "accessories": [{"exercise": "Front Squat", "sets": [{"weight_kg": 57.5, "weight": 57.5, "reps": 10, "reps_max": null, "plates_per_side": [15.0, 2.5, 1.25]}, {"weight_kg": 57.5, "weight": 57.5, "reps": 10, "reps_max": null, "plates_per_side": [15.0, 2.5, 1.25]}]}, {"exercise": "Hip Thrust", "sets": [{"weight_kg": 77.5, "weight": 77.5, "reps": 10, "reps_max": null, "plates_per_side": [25.0, 2.5, 1.25]}, {"weight_kg": 77.5, "weight": 77.5, "reps": 10, "reps_max": null, "plates_per_side": [25.0, 2.5, 1.25]}]}], "rationale": ["Soreness 6/10 in the quads: 1 set fewer."]}, "llm": null, "comparison": null}');
INSERT INTO public.eitherway_counts VALUES
	(3600, 1798272000, 'route', 'elapsed', '11', 1),
	(86400, 1798243200, 'route', 'elapsed', '11', 1),
	(3600, 1798272000, 'route', 'agreed', 'refund', 12),
	(3600, 1798272000, 'route', 'consulted', 'testing', 58),
	(3600, 1798272000, 'route', 'differed', 'no-keyword', 45),
	(3600, 1798272000, 'route', 'elapsed', '-101', 2),
	(3600, 1798272000, 'route', 'elapsed', '-102', 7),
	(3600, 1798272000, 'route', 'elapsed', '-103', 2),
	(3600, 1798272000, 'route', 'elapsed', '-104', 11),
	(3600, 1798272000, 'route', 'elapsed', '-105', 6),
	(3600, 1798272000, 'route', 'elapsed', '-106', 4),
	(3600, 1798272000, 'route', 'elapsed', '-107', 8),
	(3600, 1798272000, 'route', 'elapsed', '-108', 3),
	(3600, 1798272000, 'route', 'elapsed', '-111', 1),
	(3600, 1798272000, 'route', 'elapsed', '-114', 1),
	(3600, 1798272000, 'route', 'elapsed', '-121', 1),
	(3600, 1798272000, 'route', 'elapsed', '-44', 1),
	(3600, 1798272000, 'route', 'elapsed', '-45', 1),
	(3600, 1798272000, 'route', 'elapsed', '-86', 1),
	(3600, 1798272000, 'route', 'elapsed', '-87', 1),
	(3600, 1798272000, 'route', 'elapsed', '-91', 1),
	(3600, 1798272000, 'route', 'elapsed', '-94', 2),
	(3600, 1798272000, 'route', 'elapsed', '-95', 1),
	(3600, 1798272000, 'route', 'elapsed', '-96', 1),
	(3600, 1798272000, 'route', 'elapsed', '-98', 1),
	(3600, 1798272000, 'route', 'elapsed', '-99', 3),
	(3600, 1798272000, 'route', 'elapsed', '4', 1),
	(3600, 1798272000, 'route', 'llm:unsure', 'no-keyword', 45),
	(3600, 1798272000, 'route', 'llm:unsure', 'refund', 12),
	(3600, 1798272000, 'route', 'rule:earned', 'refund', 3),
	(3600, 1798272000, 'route', 'rule:timeout', 'no-keyword', 1),
	(3600, 1798272000, 'route', 'score', '0.1', 46),
	(3600, 1798272000, 'route', 'score', '0.9', 15),
	(86400, 1798243200, 'route', 'agreed', 'refund', 12),
	(86400, 1798243200, 'route', 'consulted', 'testing', 58),
	(86400, 1798243200, 'route', 'differed', 'no-keyword', 45),
	(86400, 1798243200, 'route', 'elapsed', '-101', 2),
	(86400, 1798243200, 'route', 'elapsed', '-102', 7),
	(86400, 1798243200, 'route', 'elapsed', '-103', 2),
	(86400, 1798243200, 'route', 'elapsed', '-104', 11),
	(86400, 1798243200, 'route', 'elapsed', '-105', 6),
	(86400, 1798243200, 'route', 'elapsed', '-106', 4),
	(86400, 1798243200, 'route', 'elapsed', '-107', 8),
	(86400, 1798243200, 'route', 'elapsed', '-108', 3),
	(86400, 1798243200, 'route', 'elapsed', '-111', 1),
	(86400, 1798243200, 'route', 'elapsed', '-114', 1),
	(86400, 1798243200, 'route', 'elapsed', '-121', 1),
	(86400, 1798243200, 'route', 'elapsed', '-44', 1),
	(86400, 1798243200, 'route', 'elapsed', '-45', 1),
	(86400, 1798243200, 'route', 'elapsed', '-86', 1),
	(86400, 1798243200, 'route', 'elapsed', '-87', 1),
	(86400, 1798243200, 'route', 'elapsed', '-91', 1),
	(86400, 1798243200, 'route', 'elapsed', '-94', 2),
	(86400, 1798243200, 'route', 'elapsed', '-95', 1),
	(86400, 1798243200, 'route', 'elapsed', '-96', 1),
	(86400, 1798243200, 'route', 'elapsed', '-98', 1),
	(86400, 1798243200, 'route', 'elapsed', '-99', 3),
	(86400, 1798243200, 'route', 'elapsed', '4', 1),
	(86400, 1798243200, 'route', 'llm:unsure', 'no-keyword', 45),
	(86400, 1798243200, 'route', 'llm:unsure', 'refund', 12),
	(86400, 1798243200, 'route', 'rule:earned', 'refund', 3),
	(86400, 1798243200, 'route', 'rule:timeout', 'no-keyword', 1),
	(86400, 1798243200, 'route', 'score', '0.1', 46),
	(86400, 1798243200, 'route', 'score', '0.9', 15),
	(3600, 1798272000, 'coach.brief', 'elapsed', '-68', 1),
	(3600, 1798272000, 'coach.brief', 'elapsed', '-80', 1),
	(3600, 1798272000, 'coach.brief', 'elapsed', '-86', 1),
	(3600, 1798272000, 'coach.brief', 'rule:final', 'first_week', 1),
	(3600, 1798272000, 'coach.brief', 'rule:final', 'inactive_week', 1),
	(3600, 1798272000, 'coach.brief', 'rule:no_model', 'active_week', 1),
	(86400, 1798243200, 'coach.brief', 'elapsed', '-68', 1),
	(86400, 1798243200, 'coach.brief', 'elapsed', '-80', 1),
	(86400, 1798243200, 'coach.brief', 'elapsed', '-86', 1),
	(86400, 1798243200, 'coach.brief', 'rule:final', 'first_week', 1),
	(86400, 1798243200, 'coach.brief', 'rule:final', 'inactive_week', 1),
	(86400, 1798243200, 'coach.brief', 'rule:no_model', 'active_week', 1),
	(3600, 1798272000, 'coach.workout', 'elapsed', '-31', 1),
	(3600, 1798272000, 'coach.workout', 'rule:no_model', 'adjusted', 1),
	(86400, 1798243200, 'coach.workout', 'elapsed', '-31', 1),
	(86400, 1798243200, 'coach.workout', 'rule:no_model', 'adjusted', 1);
INSERT INTO public.eitherway_modes VALUES
	('route', 'auto');
INSERT INTO public.eitherway_overrides VALUES
	(1, '18f4c174117e5c684164a59cd2111836', 'route', 1798274859.830703, '"legal"');
INSERT INTO public.eitherway_prices VALUES
	('openai:mine', 1, 2);
INSERT INTO public.eitherway_records VALUES
	('18f4c174117e5c684164a59cd2111836', 1798274855.4815314, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 2.536375919999955, 1, '{"text":"About my invoice, café 0"}', '"other"', '{"user":0}', 'testing', 'answered', 2.536151258000018, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd692c83278b6778df6b4fa9', 1798274859.4395661, 'route', NULL, 'auto', 'rule', 'earned', 'refund', 'unsure', 0.9, 6.742799996573012e-05, 0, '{"text":"About a refund, café 46"}', '"billing"', '{"user":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd77f6f46f23fa23e10abb2f', 1798274859.4405353, 'route', NULL, 'auto', 'rule', 'earned', 'refund', 'unsure', 0.9, 2.7601000056165503e-05, 0, '{"text":"About a refund, café 52"}', '"billing"', '{"user":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd80673b48935b610111080f', 1798274859.4410882, 'route', NULL, 'auto', 'rule', 'earned', 'refund', 'unsure', 0.9, 4.950599986841553e-05, 0, '{"text":"About a refund, café 56"}', '"billing"', '{"user":2}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174a8b0a49bf85ecc5482f0e345', 1798274858.0181866, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 1.3563210699999217, 1, '{"text":"About my invoice, café 1"}', '"other"', '{"user":1}', 'testing', 'answered', 1.356166585999972, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174f98c1957b3ceece5d9e7e883', 1798274859.3747458, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00024572600000283273, 1, '{"text":"About a refund, café 2"}', '"billing"', '{"user":2}', 'testing', 'answered', 0.00017526699980408011, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174f9918b6bd0beeb27434afbb8', 1798274859.3751028, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00015028899997560075, 1, '{"text":"About my invoice, café 3"}', '"other"', '{"user":0}', 'testing', 'answered', 9.009199993670336e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174f9f179891697cdd2e2b5febd', 1798274859.3813899, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0003769190000184608, 1, '{"text":"About the crash, café 4"}', '"other"', '{"user":1}', 'testing', 'answered', 0.0002597469999727764, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174f9f929003571e8f3381ec959', 1798274859.3818934, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0002054660001249431, 1, '{"text":"About my invoice, café 5"}', '"other"', '{"user":2}', 'testing', 'answered', 0.0001140780000241648, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174f9fdaeac5938b339e20923ae', 1798274859.3821898, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00014747099999112834, 1, '{"text":"About my invoice, café 6"}', '"other"', '{"user":0}', 'testing', 'answered', 8.568299995204143e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa01ca674fdf2762358a49ce', 1798274859.382459, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00019569699998100987, 1, '{"text":"About my invoice, café 7"}', '"other"', '{"user":1}', 'testing', 'answered', 0.00012120799988224462, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa06353d1a1e125fa5cda5f5', 1798274859.3827484, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00011944400011998368, 1, '{"text":"About my invoice, café 8"}', '"other"', '{"user":2}', 'testing', 'answered', 6.912900016686763e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa0933c08105554c64803b64', 1798274859.3829448, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0001473800000439951, 1, '{"text":"About my invoice, café 9"}', '"other"', '{"user":0}', 'testing', 'answered', 6.979099998716265e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa0ca4caa9a66696eb770f06', 1798274859.3831704, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00012529099990388204, 1, '{"text":"About the crash, café 10"}', '"other"', '{"user":1}', 'testing', 'answered', 7.171199990807509e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa0fb4b392cc71f4525fca45', 1798274859.383371, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00011327500010338554, 1, '{"text":"About a refund, café 11"}', '"billing"', '{"user":2}', 'testing', 'answered', 6.523299998661969e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa128af52d654d560d4708c6', 1798274859.3835568, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00012239600005159446, 1, '{"text":"About the crash, café 12"}', '"other"', '{"user":0}', 'testing', 'answered', 6.373900009748468e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa15d5b23f1f1cbbadfbc840', 1798274859.3837726, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00014652200002274185, 1, '{"text":"About a refund, café 13"}', '"billing"', '{"user":1}', 'testing', 'answered', 9.334300011687446e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa1944c13309b413500a1aee', 1798274859.3839977, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00014122400011729042, 1, '{"text":"About my invoice, café 14"}', '"other"', '{"user":2}', 'testing', 'answered', 8.872600005815912e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa1c8e2e54d8b90cce7e8109', 1798274859.384213, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00012517499999376014, 1, '{"text":"About a refund, café 15"}', '"billing"', '{"user":0}', 'testing', 'answered', 6.933300005584897e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa1f882436251e7b9308f813', 1798274859.384408, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.0001507649999439309, 1, '{"text":"About a refund, café 16"}', '"billing"', '{"user":1}', 'testing', 'answered', 8.870799979376898e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa2345606734ba007d190173', 1798274859.384653, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0001240820001839893, 1, '{"text":"About the crash, café 17"}', '"other"', '{"user":2}', 'testing', 'answered', 7.183100001384446e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa262b74a196ef93b30fbeb9', 1798274859.384843, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00010176599994338176, 1, '{"text":"About my invoice, café 18"}', '"other"', '{"user":0}', 'testing', 'answered', 5.7073000107266125e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fa28ca76173cd786e2b62cb3', 1798274859.3850148, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.02110273900007087, 1, '{"text":"About the crash, café 19"}', '"other"', '{"user":1}', 'testing', 'answered', 7.76150000092457e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fb755764e8adda51ad841aba', 1798274859.4068089, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0002629129999149882, 1, '{"text":"About the crash, café 20"}', '"other"', '{"user":2}', 'testing', 'answered', 0.00016030500000852044, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fb7a7854eaa81147509ae7db', 1798274859.407145, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00010856700009753695, 1, '{"text":"About the crash, café 21"}', '"other"', '{"user":0}', 'testing', 'answered', 6.072300016057852e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fb7d11d10a911f0c3fca3eb8', 1798274859.4073155, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.0001197309998133278, 1, '{"text":"About a refund, café 22"}', '"billing"', '{"user":1}', 'testing', 'answered', 7.627399986631644e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fb7fd2726c7327bf0807327f', 1798274859.4074957, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.488799992141139e-05, 1, '{"text":"About my invoice, café 23"}', '"other"', '{"user":2}', 'testing', 'answered', 5.1319000021976535e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbd81878b6fd976bd5a9a477', 1798274859.4132807, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.0005243269999937183, 1, '{"text":"About a refund, café 24"}', '"billing"', '{"user":0}', 'testing', 'answered', 0.0004281619999346731, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbe26d9eca279b53ce2b48cd', 1798274859.413958, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0001581209999130806, 1, '{"text":"About the crash, café 25"}', '"other"', '{"user":1}', 'testing', 'answered', 0.00010129699990102381, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbe5e31f55e07e1a144fddef', 1798274859.4141848, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00010831700001290301, 1, '{"text":"About a refund, café 26"}', '"billing"', '{"user":2}', 'testing', 'answered', 5.4445999921881594e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbe883e5779225d5540a2db5', 1798274859.414357, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00011789900008807308, 1, '{"text":"About the crash, café 27"}', '"other"', '{"user":0}', 'testing', 'answered', 5.140000007486378e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbeb619218d31850253042b7', 1798274859.4145448, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.605800005374476e-05, 1, '{"text":"About my invoice, café 28"}', '"other"', '{"user":1}', 'testing', 'answered', 5.275900002743583e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbedbf9fa196fb87354313d3', 1798274859.4147, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.395799997946597e-05, 1, '{"text":"About my invoice, café 29"}', '"other"', '{"user":2}', 'testing', 'answered', 4.945499995301361e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbf022d9c3bccf0f87a8f16e', 1798274859.4148564, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00010000099996432255, 1, '{"text":"About the crash, café 30"}', '"other"', '{"user":0}', 'testing', 'answered', 5.491299998539034e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbf28a9d53fa9a95e9ac9f71', 1798274859.415014, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00011533799988683313, 1, '{"text":"About a refund, café 31"}', '"billing"', '{"user":1}', 'testing', 'answered', 7.241299999805051e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbf53d90b7a216ae6a16aa3f', 1798274859.415191, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.232699994754512e-05, 1, '{"text":"About my invoice, café 32"}', '"other"', '{"user":2}', 'testing', 'answered', 5.0443999953131424e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbf7a0b4597b202be47b4807', 1798274859.4153473, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.717600005387794e-05, 1, '{"text":"About my invoice, café 33"}', '"other"', '{"user":0}', 'testing', 'answered', 5.365599986362213e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbfa008c6bcc85343e5abdc8', 1798274859.415503, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00010205400008089782, 1, '{"text":"About my invoice, café 34"}', '"other"', '{"user":1}', 'testing', 'answered', 5.8546999980535475e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbfc7d6759a785148ea8eb34', 1798274859.4156659, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.226399993167433e-05, 1, '{"text":"About the crash, café 35"}', '"other"', '{"user":2}', 'testing', 'answered', 5.1443000074868905e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fbfed1cd7764781be82aba89', 1798274859.4158187, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0006002740001349594, 1, '{"text":"About the crash, café 36"}', '"other"', '{"user":0}', 'testing', 'answered', 0.0005368750000798173, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fc093ee1bdb4e644862d87db', 1798274859.416502, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00012040900014653744, 1, '{"text":"About a refund, café 37"}', '"billing"', '{"user":1}', 'testing', 'answered', 6.28990001132479e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fc0c3706be6160f2641995a6', 1798274859.4166965, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00011754699994526163, 1, '{"text":"About the crash, café 38"}', '"other"', '{"user":2}', 'testing', 'answered', 6.594100000256731e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fc0f13c20a135b16974a9dda', 1798274859.4168842, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00011896799992427987, 1, '{"text":"About my invoice, café 39"}', '"other"', '{"user":0}', 'testing', 'answered', 6.717899987052078e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fc12ade2f927a0cb0d69ea67', 1798274859.4171202, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.021196860000145534, 1, '{"text":"About my invoice, café 40"}', '"other"', '{"user":1}', 'testing', 'answered', 0.02107895200015264, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd58d362f2bae5593f06a384', 1798274859.4384944, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00018392399988442776, 1, '{"text":"About the crash, café 41"}', '"other"', '{"user":2}', 'testing', 'answered', 0.00012194200007797917, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd5d0c8f656cc7f9970f30d6', 1798274859.4387715, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00012421699989317858, 1, '{"text":"About my invoice, café 42"}', '"other"', '{"user":0}', 'testing', 'answered', 7.316799997170165e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd60004763c945094193ff8d', 1798274859.4389648, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00012946500010002637, 1, '{"text":"About a refund, café 43"}', '"billing"', '{"user":1}', 'testing', 'answered', 6.58379999549652e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd62f566bfa2a34a6910e904', 1798274859.4391584, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0001154599999608763, 1, '{"text":"About the crash, café 44"}', '"other"', '{"user":2}', 'testing', 'answered', 6.420099998649675e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd65c69aa4ee182ee618aa65', 1798274859.4393435, 'route', NULL, 'auto', 'llm', 'unsure', 'refund', 'unsure', 0.9, 0.00015143200016609626, 1, '{"text":"About a refund, café 45"}', '"billing"', '{"user":0}', 'testing', 'answered', 6.10730000971671e-05, '"billing"', true, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd6afbdffee4101b9cacc84a', 1798274859.4396846, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00013148600010026712, 1, '{"text":"About the crash, café 47"}', '"other"', '{"user":2}', 'testing', 'answered', 6.237000002329296e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd6e2df44c35b0451be5fba6', 1798274859.439894, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00010787299993353372, 1, '{"text":"About my invoice, café 48"}', '"other"', '{"user":0}', 'testing', 'answered', 6.216099995981494e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd710f2793104346ae617efd', 1798274859.4400828, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00010069700010717497, 1, '{"text":"About the crash, café 49"}', '"other"', '{"user":1}', 'testing', 'answered', 5.5298999996011844e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd73872ee7c6e16973b9705a', 1798274859.4402444, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.53750000007858e-05, 1, '{"text":"About the crash, café 50"}', '"other"', '{"user":2}', 'testing', 'answered', 5.2644999868789455e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd75cc375b44ebe591b8f6ee', 1798274859.4403932, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 8.853200006342377e-05, 1, '{"text":"About the crash, café 51"}', '"other"', '{"user":0}', 'testing', 'answered', 4.7908000169627485e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd792bd2e6ed640ba39f4696', 1798274859.4406145, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 9.126000009018753e-05, 1, '{"text":"About the crash, café 53"}', '"other"', '{"user":2}', 'testing', 'answered', 4.893300001640455e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd7ba731c4aad162e3db4653', 1798274859.440777, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 8.903499997359177e-05, 1, '{"text":"About my invoice, café 54"}', '"other"', '{"user":0}', 'testing', 'answered', 4.826999997931125e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174fd7dda00369abc632df3f6db', 1798274859.440921, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 8.806899995761341e-05, 1, '{"text":"About my invoice, café 55"}', '"other"', '{"user":1}', 'testing', 'answered', 4.697100007433619e-05, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174ff243e650b0c5fa6489eb2ee', 1798274859.468603, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.0002956649998395733, 1, '{"text":"About the crash, café 57"}', '"other"', '{"user":0}', 'testing', 'answered', 0.0001930819998960942, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174ff2b3010ee4b16433817af49', 1798274859.469058, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00018492000003789144, 1, '{"text":"About my invoice, café 58"}', '"other"', '{"user":1}', 'testing', 'answered', 0.00012384999990899814, '"billing"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174ff2fd28c615e99cea063c63c', 1798274859.469362, 'route', NULL, 'auto', 'llm', 'unsure', 'no-keyword', 'unsure', 0.1, 0.00015576999999211694, 1, '{"text":"About the crash, café 59"}', '"other"', '{"user":2}', 'testing', 'answered', 8.169500006260932e-05, '"technical"', false, false, NULL, 0, 0, 0, '[]', NULL, NULL, 'b692b2651412-5b21f724b038'),
	('18f4c174ff33c4c688441a679959dc24', 1798274859.4696205, 'route', NULL, 'auto', 'rule', 'timeout', 'no-keyword', 'unsure', 0.1, 0.000299330000189002, 1, '{"text":"Hello?"}', '"other"', NULL, 'testing', 'timeout', 0.00026949200014314556, NULL, NULL, NULL, NULL, 0, 0, 0, '[]', 'Forced by eitherway.testing.', NULL, 'b692b2651412-5b21f724b038'),
	('18f4c17818b0a7e3f55abdefca96e1d4', 1798274872.7821374, 'coach.brief', NULL, 'auto', 'rule', 'final', 'first_week', 'final', NULL, 0.00271854099992197, 0, '{"facts":{"monday":"2026-02-23","workouts":2,"working_sets":8,"tonnage_kg":3700.0,"has_a_slip":false,"best_max_kg":{"squat":116.667,"bench":81.667,"deadlift":147.333},"sports":{},"records":[],"is_top_tonnage":false,"streak":1,"compared_with":null,"gap_weeks":0},"unit":"kg","enabled":true,"active":false,"on_demand":false}', '{"text":"This is the first week in the log. The week has 2 workouts, with 8 working sets totalling 3,700 kg. The estimated maxes start at squat 116.7 kg, bench 81.7 kg and deadlift 147.3 kg.","opening":"","statements":["first","totals","max"],"closing":""}', '{"user_id":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'e1244b113386-f2747d272e9d'),
	('18f4c1781d5cdfe369d8dc053239854f', 1798274872.8605328, 'coach.brief', NULL, 'auto', 'rule', 'final', 'inactive_week', 'final', NULL, 0.0009371730000111711, 0, '{"facts":{"monday":"2026-03-02","workouts":2,"working_sets":8,"tonnage_kg":3815.0,"has_a_slip":false,"best_max_kg":{"squat":122.5,"bench":84.583,"deadlift":153.0},"sports":{},"records":[{"exercise":"squat","kind":"weight","value":105.0,"previous":100.0,"reps":5},{"exercise":"squat","kind":"estimated_max","value":122.5,"previous":116.667,"reps":5},{"exercise":"bench","kind":"weight","value":72.5,"previous":70.0,"reps":5},{"exercise":"bench","kind":"estimated_max","value":84.583,"previous":81.667,"reps":5},{"exercise":"deadlift","kind":"weight","value":135.0,"previous":130.0,"reps":4},{"exercise":"deadlift","kind":"estimated_max","value":153.0,"previous":147.333,"reps":4}],"is_top_tonnage":true,"streak":2,"compared_with":{"monday":"2026-02-23","workouts":2,"working_sets":8,"tonnage_kg":3700.0,"has_a_slip":false,"best_max_kg":{"squat":116.667,"bench":81.667,"deadlift":147.333},"sports":{}},"gap_weeks":0},"unit":"kg","enabled":true,"active":false,"on_demand":false}', '{"text":"New records: squat 105 kg for 5 (was 100 kg), deadlift 135 kg for 4 (was 130 kg) and bench 72.5 kg for 5 (was 70 kg). Tonnage rose 3% to 3,815 kg, from 3,700 kg the week before, the most of any week so far. The week has 2 workouts, with 8 working sets totalling 3,815 kg.","opening":"","statements":["lift_record","Tonnage","totals"],"closing":""}', '{"user_id":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'e1244b113386-f2747d272e9d'),
	('18f4c1781d6cf395657db2c24527b253', 1798274872.8615863, 'coach.brief', NULL, 'auto', 'rule', 'no_model', 'active_week', 'unsure', NULL, 0.0006026779999501741, 0, '{"facts":{"monday":"2026-03-09","workouts":2,"working_sets":8,"tonnage_kg":3930.0,"has_a_slip":false,"best_max_kg":{"squat":128.333,"bench":87.5,"deadlift":158.667},"sports":{},"records":[{"exercise":"squat","kind":"weight","value":110.0,"previous":105.0,"reps":5},{"exercise":"squat","kind":"estimated_max","value":128.333,"previous":122.5,"reps":5},{"exercise":"bench","kind":"weight","value":75.0,"previous":72.5,"reps":5},{"exercise":"bench","kind":"estimated_max","value":87.5,"previous":84.583,"reps":5},{"exercise":"deadlift","kind":"weight","value":140.0,"previous":135.0,"reps":4},{"exercise":"deadlift","kind":"estimated_max","value":158.667,"previous":153.0,"reps":4}],"is_top_tonnage":true,"streak":3,"compared_with":{"monday":"2026-03-02","workouts":2,"working_sets":8,"tonnage_kg":3815.0,"has_a_slip":false,"best_max_kg":{"squat":122.5,"bench":84.583,"deadlift":153.0},"sports":{}},"gap_weeks":0},"unit":"kg","enabled":true,"active":true,"on_demand":false}', '{"text":"New records: squat 110 kg for 5 (was 105 kg), deadlift 140 kg for 4 (was 135 kg) and bench 75 kg for 5 (was 72.5 kg). Tonnage rose 3% to 3,930 kg, from 3,815 kg the week before, the most of any week so far. The week has 2 workouts, with 8 working sets totalling 3,930 kg.","opening":"","statements":["lift_record","Tonnage","totals"],"closing":""}', '{"user_id":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'e1244b113386-f2747d272e9d'),
	('18f4c178525d4a5cd0206ed79093e10b', 1798274873.7497523, 'coach.workout', NULL, 'auto', 'rule', 'no_model', 'adjusted', 'unsure', NULL, 0.06551281700012623, 0, '{"signals":{"lift":"squat","week":1,"day":"heavy","one_rep_max":128.3,"base":{"weight":102.5,"sets":2,"reps":5,"reps_max":null,"rpe":8.5,"rest":180},"barbell":{"unit":"kg","bar":20.0,"plates":[[25.0,null],[20.0,null],[15.0,null],[10.0,null],[5.0,null],[2.5,null],[1.25,null]]},"accessory_weights":{"Front Squat":57.7,"Hip Thrust":77.0},"rpe_over_target":null,"days_since_lift":7,"sets_this_week":{},"check_in":{"soreness":{"quads":6},"sleep":3,"energy":3,"cycle_day":null,"disruptions":[],"note":""}}}', '{"lift":"squat","unit":"kg","warmups":[{"weight_kg":40.0,"weight":40.0,"reps":5,"reps_max":null,"plates_per_side":[10.0]},{"weight_kg":62.5,"weight":62.5,"reps":3,"reps_max":null,"plates_per_side":[20.0,1.25]},{"weight_kg":77.5,"weight":77.5,"reps":2,"reps_max":null,"plates_per_side":[25.0,2.5,1.25]},{"weight_kg":92.5,"weight":92.5,"reps":1,"reps_max":null,"plates_per_side":[25.0,10.0,1.25]}],"main_sets":[{"weight_kg":102.5,"weight":102.5,"reps":5,"reps_max":null,"plates_per_side":[25.0,15.0,1.25]}],"target_rpe":8.5,"rest_seconds":180,"accessories":[{"exercise":"Front Squat","sets":[{"weight_kg":57.5,"weight":57.5,"reps":10,"reps_max":null,"plates_per_side":[15.0,2.5,1.25]},{"weight_kg":57.5,"weight":57.5,"reps":10,"reps_max":null,"plates_per_side":[15.0,2.5,1.25]}]},{"exercise":"Hip Thrust","sets":[{"weight_kg":77.5,"weight":77.5,"reps":10,"reps_max":null,"plates_per_side":[25.0,2.5,1.25]},{"weight_kg":77.5,"weight":77.5,"reps":10,"reps_max":null,"plates_per_side":[25.0,2.5,1.25]}]}],"rationale":["Soreness 6/10 in the quads: 1 set fewer."]}', '{"user_id":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '7ce606046050-6122e0609590');
INSERT INTO public.eitherway_standing_changes VALUES
	(1, 2, 1798274859.707162, true, 12, 0);
INSERT INTO public.eitherway_standings VALUES
	(1, 'route', 'b692b2651412-5b21f724b038', 'testing', 0.3, 'no-keyword', 'unsure', false, '[[45, 45], [0, 0], [0, 0]]', 1798274859.6583772),
	(2, 'route', 'b692b2651412-5b21f724b038', 'testing', 0.3, 'refund', 'unsure', true, '[[0, 0], [0, 0], [0, 0]]', 1798274859.7134163);
INSERT INTO public.eitherway_verdicts VALUES
	('18f4c174117e5c684164a59cd2111836', 'route', 'no-keyword', 'model', 1798274859.9807086);
INSERT INTO public.eitherway_version VALUES
	('0002_standings');
INSERT INTO public.eitherway_writers VALUES
	('93873ea69fc7469eacb7c657a3cf7848', 1798274873.9130483, 131, 0);
SELECT pg_catalog.setval('public.coach_lifters_id_seq', 1, true);
SELECT pg_catalog.setval('public.coach_sets_id_seq', 24, true);
SELECT pg_catalog.setval('public.coach_weeks_id_seq', 3, true);
SELECT pg_catalog.setval('public.eitherway_overrides_id_seq', 1, true);
SELECT pg_catalog.setval('public.eitherway_standing_changes_id_seq', 1, true);
SELECT pg_catalog.setval('public.eitherway_standings_id_seq', 2, true);
ALTER TABLE ONLY public.coach_lifters
    ADD CONSTRAINT coach_lifters_name_key UNIQUE (name);
ALTER TABLE ONLY public.coach_lifters
    ADD CONSTRAINT coach_lifters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.coach_sets
    ADD CONSTRAINT coach_sets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.coach_version
    ADD CONSTRAINT coach_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.coach_weeks
    ADD CONSTRAINT coach_weeks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.coach_workouts
    ADD CONSTRAINT coach_workouts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.eitherway_counts
    ADD CONSTRAINT eitherway_counts_pkey PRIMARY KEY (span, start, decision, measure, label);
ALTER TABLE ONLY public.eitherway_modes
    ADD CONSTRAINT eitherway_modes_pkey PRIMARY KEY (decision);
ALTER TABLE ONLY public.eitherway_overrides
    ADD CONSTRAINT eitherway_overrides_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.eitherway_prices
    ADD CONSTRAINT eitherway_prices_pkey PRIMARY KEY (model);
ALTER TABLE ONLY public.eitherway_records
    ADD CONSTRAINT eitherway_records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.eitherway_standing_changes
    ADD CONSTRAINT eitherway_standing_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.eitherway_standings
    ADD CONSTRAINT eitherway_standings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.eitherway_verdicts
    ADD CONSTRAINT eitherway_verdicts_pkey PRIMARY KEY (record_id);
ALTER TABLE ONLY public.eitherway_version
    ADD CONSTRAINT eitherway_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.eitherway_writers
    ADD CONSTRAINT eitherway_writers_pkey PRIMARY KEY (id);
CREATE INDEX coach_sets_by_lifter ON public.coach_sets USING btree (lifter_id, at);
CREATE UNIQUE INDEX coach_sets_by_slot ON public.coach_sets USING btree (workout_id, slot);
CREATE UNIQUE INDEX coach_weeks_by_lifter ON public.coach_weeks USING btree (lifter_id, monday);
CREATE INDEX coach_workouts_by_lifter ON public.coach_workouts USING btree (lifter_id, id);
CREATE INDEX eitherway_overrides_by_record ON public.eitherway_overrides USING btree (record_id);
CREATE INDEX eitherway_records_by_decision ON public.eitherway_records USING btree (decision, id);
CREATE INDEX eitherway_records_diverged ON public.eitherway_records USING btree (id, decision, rule) WHERE (NOT agrees);
CREATE INDEX eitherway_records_diverged_by_rule ON public.eitherway_records USING btree (decision, rule, id) WHERE (NOT agrees);
CREATE INDEX eitherway_records_failed ON public.eitherway_records USING btree (decision, id) WHERE (detail IS NOT NULL);
CREATE UNIQUE INDEX eitherway_standings_by_rule ON public.eitherway_standings USING btree (decision, basis, model, max_disagreement, rule, trust);
ALTER TABLE ONLY public.coach_sets
    ADD CONSTRAINT coach_sets_lifter_id_fkey FOREIGN KEY (lifter_id) REFERENCES public.coach_lifters(id);
ALTER TABLE ONLY public.coach_sets
    ADD CONSTRAINT coach_sets_workout_id_fkey FOREIGN KEY (workout_id) REFERENCES public.coach_workouts(id);
ALTER TABLE ONLY public.coach_weeks
    ADD CONSTRAINT coach_weeks_lifter_id_fkey FOREIGN KEY (lifter_id) REFERENCES public.coach_lifters(id);
ALTER TABLE ONLY public.coach_workouts
    ADD CONSTRAINT coach_workouts_lifter_id_fkey FOREIGN KEY (lifter_id) REFERENCES public.coach_lifters(id);
