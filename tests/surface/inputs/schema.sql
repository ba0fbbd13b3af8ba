CREATE TABLE author (id serial PRIMARY KEY, name text NOT NULL);
CREATE TABLE book (id serial PRIMARY KEY, title text, author_id int REFERENCES author (id));
CREATE FUNCTION one() RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql;
CREATE TABLE (;
