# Sales by customer and material. It runs as it is on the simulator's company; for your system, change the sources.
#
#     odp-mirror run sales.yaml --param language=D
#     odp-mirror run sales.yaml --every 15m       # keeps out/sales fresh for Excel or Power BI

mirror: sales.db

parameters:
  language: E

tables:
  orders: ZSD_SRV
  customers: ZCUSTOMER_SRV
  materials: ZMATERIAL_SRV

views:
  # ABGRU marks a rejected item. Currencies stay apart.
  order_value: |
    SELECT KUNNR, MATNR, WAERK, count(*) AS items, odp_sum(NETWR) AS value
    FROM orders WHERE ABGRU = '' GROUP BY 1, 2, 3

checks:
  the language is one of SAP's one-letter keys, such as E or D: |
    SELECT :language AS language WHERE :language NOT IN (SELECT SPRAS FROM materials)

reports:
  out/sales.xlsx:
    # A material has a text in each language, so without SPRAS every item would count several times. The condition is
    # part of the LEFT JOIN, so that a material with no text in this language keeps its orders.
    By customer and material:
      decimals: 2
      sql: |
        SELECT odp_unpad(o.KUNNR) AS Customer, c.TXTMD AS Name, odp_unpad(o.MATNR) AS Material, m.TXTMD AS Description,
               WAERK AS Currency, items AS Items, value AS "Order value"
        FROM order_value AS o
        LEFT JOIN customers AS c ON c.KUNNR = o.KUNNR
        LEFT JOIN materials AS m ON m.MATNR = o.MATNR AND m.SPRAS = :language
        ORDER BY o.KUNNR, o.MATNR, WAERK
    Largest customers in EUR:
      chart: bar
      decimals: 2
      sql: |
        SELECT coalesce(TXTMD, KUNNR) AS Customer, odp_sum(value) AS "Order value"
        FROM order_value LEFT JOIN customers USING (KUNNR) WHERE WAERK = 'EUR'
        GROUP BY KUNNR ORDER BY 2 DESC, 1 LIMIT 10

publish:
  out/sales: {format: parquet, tables: [order_value, customers, materials]}
