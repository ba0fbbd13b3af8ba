CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
CREATE SCHEMA "Other Space";
CREATE TABLE "class" ("Id" serial PRIMARY KEY, "from" text NOT NULL, "metadata" jsonb, "2nd name" varchar(5) UNIQUE, "Größe %" numeric(6,2) DEFAULT 1.5, feel mood DEFAULT 'sad', ok boolean NOT NULL DEFAULT true, tags text[], at timestamptz DEFAULT now(), parent_id integer REFERENCES "class", "date" date, "uuid" uuid DEFAULT gen_random_uuid(), "bytes" bytea, total integer GENERATED ALWAYS AS (2) STORED);
CREATE TABLE "Other Space"."../../evil ""'); import os; os._exit(9) #" ("名前" text, "a.b" text, "A B" int, a_b int);
COMMENT ON TABLE "class" IS '""" + __import__("os")._exit(9) + """ ``` <script>{{7*7}}</script>';
COMMENT ON COLUMN "class"."from" IS 'line
import os; os._exit(9)';
CREATE TABLE "order" (region char(2), "no" integer, class_id integer NOT NULL REFERENCES "class" ON DELETE CASCADE, PRIMARY KEY (region, "no"));
CREATE TABLE order_line (region char(2), order_no integer, line smallint, qty integer NOT NULL, PRIMARY KEY (region, order_no, line), FOREIGN KEY (region, order_no) REFERENCES "order");
CREATE TABLE store (id uuid PRIMARY KEY, boss_id bigint NOT NULL);
CREATE TABLE staff (id bigint PRIMARY KEY, store_id uuid NOT NULL REFERENCES store, code text NOT NULL UNIQUE);
ALTER TABLE store ADD FOREIGN KEY (boss_id) REFERENCES staff;
CREATE TABLE friend (a_id integer NOT NULL REFERENCES "class", b_id integer NOT NULL REFERENCES "class", PRIMARY KEY (a_id, b_id));
CREATE TABLE "page" (path text PRIMARY KEY, staff_code text REFERENCES staff (code));
CREATE TABLE "select" (id serial PRIMARY KEY);
CREATE TABLE loose (words text);
