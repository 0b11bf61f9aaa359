-- An analyst's questions, on the simulator's generated company. Each also runs in DuckDB.

-- total
SELECT round(sum(DMBTR)) FROM bseg;
-- balance_by_account
SELECT BUKRS, HKONT, round(sum(CASE SHKZG WHEN 'H' THEN -DMBTR ELSE DMBTR END)) FROM bseg GROUP BY 1, 2 ORDER BY 1, 2;
-- balance_by_month
SELECT substr(CAST(h.BUDAT AS TEXT), 1, 7), l.HKONT, round(sum(CASE l.SHKZG WHEN 'H' THEN -l.DMBTR ELSE l.DMBTR END))
FROM bseg l JOIN bkpf h USING (MANDT, BUKRS, BELNR, GJAHR) GROUP BY 1, 2 ORDER BY 1, 2;
-- open_items
SELECT c.TXTMD, count(*), round(sum(l.DMBTR)) FROM bseg l JOIN customers c USING (KUNNR)
WHERE l.KOART = 'D' AND l.AUGDT IS NULL GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 20;
-- largest_lines
SELECT BELNR, BUZEI, round(DMBTR) FROM bseg ORDER BY DMBTR DESC, BELNR, BUZEI LIMIT 20;
-- text_search
SELECT count(*) FROM bseg WHERE SGTXT LIKE '%4711%';
-- unbalanced_documents
SELECT count(*) FROM (SELECT 1 FROM bseg GROUP BY MANDT, BUKRS, BELNR, GJAHR
HAVING abs(sum(CASE SHKZG WHEN 'H' THEN -DMBTR ELSE DMBTR END)) > 0.005);
-- customers_per_account
SELECT HKONT, count(DISTINCT KUNNR) FROM bseg GROUP BY 1 ORDER BY 1;
-- sales_by_country
SELECT c.LAND1, o.WAERK, round(sum(o.NETWR)) FROM orders o JOIN customers c USING (KUNNR) WHERE o.ABGRU = '' GROUP BY 1, 2 ORDER BY 1, 2;
-- top_materials
SELECT m.TXTMD, round(sum(o.NETWR)) FROM orders o LEFT JOIN materials m ON m.MATNR = o.MATNR AND m.SPRAS = 'E'
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;
-- lines_per_customer
SELECT n, count(*) FROM (SELECT count(l.BELNR) n FROM customers c LEFT JOIN bseg l ON l.KUNNR = c.KUNNR AND l.DMBTR > 100 GROUP BY c.KUNNR) GROUP BY 1 ORDER BY 1;
-- one_country_orders
SELECT o.MATKL, round(sum(o.NETWR)), max(o.ERDAT) FROM customers c JOIN orders o USING (KUNNR) WHERE c.LAND1 = 'DE' GROUP BY 1 ORDER BY 1;
