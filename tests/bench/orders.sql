-- A wholesaler's questions, on the tables of order_book.py. Each also runs in DuckDB.

-- billing_summary
SELECT l_returned, l_status, sum(l_quantity), sum(l_amount), sum(l_amount * (1 - l_discount)),
  sum(l_amount * (1 - l_discount) * (1 + l_tax)), avg(l_quantity), avg(l_amount), avg(l_discount), count(*)
FROM lines WHERE l_shipped <= '2025-09-15' GROUP BY l_returned, l_status ORDER BY l_returned, l_status;
-- cheapest_source
SELECT s_balance, s_name, n_name, p_id, p_maker, s_phone, s_comment FROM parts, suppliers, part_suppliers, nations, regions
WHERE p_id = ps_part AND s_id = ps_supplier AND s_nation = n_id AND n_region = r_id
  AND p_size = 24 AND p_type LIKE '%COPPER' AND r_name = 'ASIA'
  AND ps_cost = (SELECT min(ps_cost) FROM part_suppliers, suppliers, nations, regions
    WHERE ps_part = p_id AND s_id = ps_supplier AND s_nation = n_id AND n_region = r_id AND r_name = 'ASIA')
ORDER BY s_balance DESC, n_name, s_name, p_id LIMIT 100;
-- largest_backlog
SELECT l_order, sum(l_amount * (1 - l_discount)) AS net, o_date, o_priority FROM customers, orders, lines
WHERE c_segment = 'MARINE' AND c_id = o_customer AND l_order = o_id AND o_date < '2022-04-10' AND l_shipped > '2022-04-10'
GROUP BY l_order, o_date, o_priority ORDER BY net DESC, o_date LIMIT 10;
-- late_orders
SELECT o_priority, count(*) AS late FROM orders
WHERE o_date >= '2021-04-01' AND o_date < '2021-07-01'
  AND EXISTS (SELECT * FROM lines WHERE l_order = o_id AND l_promised < l_received)
GROUP BY o_priority ORDER BY o_priority;
-- domestic_sales
SELECT n_name, sum(l_amount * (1 - l_discount)) AS net FROM customers, orders, lines, suppliers, nations, regions
WHERE c_id = o_customer AND l_order = o_id AND l_supplier = s_id AND c_nation = s_nation AND s_nation = n_id
  AND n_region = r_id AND r_name = 'EUROPE' AND o_date >= '2023-01-01' AND o_date < '2024-01-01'
GROUP BY n_name ORDER BY net DESC;
-- small_discounts
SELECT sum(l_amount * l_discount) FROM lines
WHERE l_shipped >= '2021-01-01' AND l_shipped < '2022-01-01' AND l_discount BETWEEN 0.02 AND 0.04 AND l_quantity < 25;
-- trade_between_two
SELECT seller, buyer, yr, sum(net) FROM (
  SELECT a.n_name AS seller, b.n_name AS buyer, substr(CAST(l_shipped AS TEXT), 1, 4) AS yr, l_amount * (1 - l_discount) AS net
  FROM suppliers, lines, orders, customers, nations a, nations b
  WHERE s_id = l_supplier AND o_id = l_order AND c_id = o_customer AND s_nation = a.n_id AND c_nation = b.n_id
    AND ((a.n_name = 'JAPAN' AND b.n_name = 'CHILE') OR (a.n_name = 'CHILE' AND b.n_name = 'JAPAN'))
    AND l_shipped BETWEEN '2022-01-01' AND '2023-12-31') AS trade
GROUP BY seller, buyer, yr ORDER BY seller, buyer, yr;
-- market_share
SELECT yr, sum(CASE WHEN seller = 'POLAND' THEN net ELSE 0 END) / sum(net) FROM (
  SELECT substr(CAST(o_date AS TEXT), 1, 4) AS yr, l_amount * (1 - l_discount) AS net, b.n_name AS seller
  FROM parts, suppliers, lines, orders, customers, nations a, nations b, regions
  WHERE p_id = l_part AND s_id = l_supplier AND l_order = o_id AND o_customer = c_id AND c_nation = a.n_id
    AND a.n_region = r_id AND r_name = 'EUROPE' AND s_nation = b.n_id AND o_date BETWEEN '2022-01-01' AND '2023-12-31'
    AND p_type = 'HEAVY FORGED STEEL') AS market
GROUP BY yr ORDER BY yr;
-- margin_by_nation
SELECT nation, yr, sum(margin) FROM (
  SELECT n_name AS nation, substr(CAST(o_date AS TEXT), 1, 4) AS yr, l_amount * (1 - l_discount) - ps_cost * l_quantity AS margin
  FROM parts, suppliers, lines, part_suppliers, orders, nations
  WHERE s_id = l_supplier AND ps_supplier = l_supplier AND ps_part = l_part AND p_id = l_part AND o_id = l_order
    AND s_nation = n_id AND p_name LIKE '%valve%') AS margins
GROUP BY nation, yr ORDER BY nation, yr DESC;
-- returns_by_customer
SELECT c_id, c_name, sum(l_amount * (1 - l_discount)) AS lost, c_balance, n_name, c_address, c_phone, c_comment
FROM customers, orders, lines, nations
WHERE c_id = o_customer AND l_order = o_id AND c_nation = n_id AND o_date >= '2020-07-01' AND o_date < '2020-10-01' AND l_returned = 'R'
GROUP BY c_id, c_name, c_balance, c_phone, n_name, c_address, c_comment ORDER BY lost DESC LIMIT 20;
-- valuable_stock
SELECT ps_part, sum(ps_cost * ps_stock) AS worth FROM part_suppliers, suppliers, nations
WHERE ps_supplier = s_id AND s_nation = n_id AND n_name = 'KENYA' GROUP BY ps_part
HAVING sum(ps_cost * ps_stock) > (SELECT sum(ps_cost * ps_stock) * 0.0001 FROM part_suppliers, suppliers, nations
  WHERE ps_supplier = s_id AND s_nation = n_id AND n_name = 'KENYA')
ORDER BY round(sum(ps_cost * ps_stock), 2) DESC, ps_part;
-- late_by_carrier
SELECT l_carrier, sum(CASE WHEN o_priority = '1-RUSH' OR o_priority = '2-HIGH' THEN 1 ELSE 0 END),
  sum(CASE WHEN o_priority <> '1-RUSH' AND o_priority <> '2-HIGH' THEN 1 ELSE 0 END)
FROM orders, lines
WHERE o_id = l_order AND l_carrier IN ('RAIL', 'SEA') AND l_promised < l_received AND l_shipped < l_promised
  AND l_received >= '2023-01-01' AND l_received < '2024-01-01'
GROUP BY l_carrier ORDER BY l_carrier;
-- orders_per_customer
SELECT placed, count(*) AS how_many FROM (
  SELECT c_id, count(o_id) AS placed FROM customers LEFT OUTER JOIN orders
  ON c_id = o_customer AND o_comment NOT LIKE '%urgent%refund%' GROUP BY c_id) AS counts
GROUP BY placed ORDER BY how_many DESC, placed DESC;
-- share_of_offers
SELECT 100.0 * sum(CASE WHEN p_type LIKE 'OFFER%' THEN l_amount * (1 - l_discount) ELSE 0 END) / sum(l_amount * (1 - l_discount))
FROM lines, parts WHERE l_part = p_id AND l_shipped >= '2022-11-01' AND l_shipped < '2022-12-01';
-- best_supplier
WITH sales AS (SELECT l_supplier AS supplier, sum(l_amount * (1 - l_discount)) AS net FROM lines
  WHERE l_shipped >= '2024-01-01' AND l_shipped < '2024-04-01' GROUP BY l_supplier)
SELECT s_id, s_name, s_address, s_phone, net FROM suppliers, sales
WHERE s_id = supplier AND net = (SELECT max(net) FROM sales) ORDER BY s_id;
-- choice_of_suppliers
SELECT p_brand, p_type, p_size, count(DISTINCT ps_supplier) AS choice FROM part_suppliers, parts
WHERE p_id = ps_part AND p_brand <> 'Brand 31' AND p_type NOT LIKE 'LIGHT CAST%' AND p_size IN (2, 7, 13, 18, 26, 33, 41, 50)
  AND ps_supplier NOT IN (SELECT s_id FROM suppliers WHERE s_comment LIKE '%customer%complaint%')
GROUP BY p_brand, p_type, p_size ORDER BY choice DESC, p_brand, p_type, p_size;
-- unusually_small_lines
SELECT sum(l_amount) / 7.0 FROM lines, parts
WHERE p_id = l_part AND p_brand = 'Brand 42' AND p_packing = 'LARGE DRUM'
  AND l_quantity < (SELECT 0.25 * avg(l_quantity) FROM lines WHERE l_part = p_id);
-- bulk_orders
SELECT c_name, c_id, o_id, o_date, o_total, sum(l_quantity) FROM customers, orders, lines
WHERE o_id IN (SELECT l_order FROM lines GROUP BY l_order HAVING sum(l_quantity) > 295) AND c_id = o_customer AND o_id = l_order
GROUP BY c_name, c_id, o_id, o_date, o_total ORDER BY o_total DESC, o_date LIMIT 100;
-- three_campaigns
SELECT sum(l_amount * (1 - l_discount)) FROM lines, parts
WHERE (p_id = l_part AND p_brand = 'Brand 14' AND p_packing IN ('SMALL BAG', 'SMALL BOX', 'SMALL CAN', 'SMALL TUBE')
    AND l_quantity >= 2 AND l_quantity <= 2 + 10 AND p_size BETWEEN 1 AND 8 AND l_carrier IN ('AIR', 'COURIER') AND l_terms = 'DELIVERED')
  OR (p_id = l_part AND p_brand = 'Brand 25' AND p_packing IN ('MEDIUM BAG', 'MEDIUM BOX', 'MEDIUM ROLL', 'MEDIUM CRATE')
    AND l_quantity >= 12 AND l_quantity <= 12 + 10 AND p_size BETWEEN 1 AND 12 AND l_carrier IN ('AIR', 'COURIER') AND l_terms = 'DELIVERED')
  OR (p_id = l_part AND p_brand = 'Brand 53' AND p_packing IN ('LARGE BOX', 'LARGE CRATE', 'LARGE DRUM', 'LARGE PALLET')
    AND l_quantity >= 25 AND l_quantity <= 25 + 10 AND p_size BETWEEN 1 AND 20 AND l_carrier IN ('AIR', 'COURIER') AND l_terms = 'DELIVERED');
-- overstocked_suppliers
SELECT s_name, s_address FROM suppliers, nations
WHERE s_nation = n_id AND n_name = 'SWEDEN' AND s_id IN (
  SELECT ps_supplier FROM part_suppliers WHERE ps_part IN (SELECT p_id FROM parts WHERE p_name LIKE 'gasket%')
    AND ps_stock > (SELECT 0.5 * sum(l_quantity) FROM lines
      WHERE l_part = ps_part AND l_supplier = ps_supplier AND l_shipped >= '2021-01-01' AND l_shipped < '2022-01-01'))
ORDER BY s_name;
-- only_one_late
SELECT s_name, count(*) AS delays FROM suppliers, lines own, orders, nations
WHERE s_id = own.l_supplier AND o_id = own.l_order AND o_status = 'F' AND own.l_received > own.l_promised
  AND EXISTS (SELECT * FROM lines other WHERE other.l_order = own.l_order AND other.l_supplier <> own.l_supplier)
  AND NOT EXISTS (SELECT * FROM lines tardy
    WHERE tardy.l_order = own.l_order AND tardy.l_supplier <> own.l_supplier AND tardy.l_received > tardy.l_promised)
  AND s_nation = n_id AND n_name = 'MEXICO'
GROUP BY s_name ORDER BY delays DESC, s_name LIMIT 100;
-- sleeping_customers
SELECT dial, count(*), sum(c_balance) FROM (
  SELECT substr(c_phone, 1, 2) AS dial, c_balance FROM customers
  WHERE substr(c_phone, 1, 2) IN ('11', '14', '19', '22', '25', '28', '33')
    AND c_balance > (SELECT avg(c_balance) FROM customers
      WHERE c_balance > 0 AND substr(c_phone, 1, 2) IN ('11', '14', '19', '22', '25', '28', '33'))
    AND NOT EXISTS (SELECT * FROM orders WHERE o_customer = c_id)) AS sleepers
GROUP BY dial ORDER BY dial;
