"""A seeded wholesaler's order database of eight tables, in the manner of the decision-support benchmarks."""
import datetime
import itertools
import random

from simulator import Simulator

FIELDS = {
    "regions": "r_id Int32 key, r_name String(25), r_comment String(150)",
    "nations": "n_id Int32 key, n_name String(25), n_region Int32, n_comment String(150)",
    "suppliers": "s_id Int32 key, s_name String(25), s_address String(40), s_nation Int32, s_phone String(15), "
                 "s_balance Decimal(15,2), s_comment String(100)",
    "customers": "c_id Int32 key, c_name String(25), c_address String(40), c_nation Int32, c_phone String(15), "
                 "c_balance Decimal(15,2), c_segment String(10), c_comment String(120)",
    "parts": "p_id Int32 key, p_name String(55), p_maker String(25), p_brand String(10), p_type String(30), "
             "p_size Int32, p_packing String(12), p_price Decimal(15,2), p_comment String(25)",
    "part_suppliers": "ps_part Int32 key, ps_supplier Int32 key, ps_stock Int32, ps_cost Decimal(15,2), "
                      "ps_comment String(200)",
    "orders": "o_id Int32 key, o_customer Int32, o_status String(1), o_total Decimal(15,2), o_date Date, "
              "o_priority String(15), o_clerk String(15), o_comment String(80)",
    "lines": "l_order Int32 key, l_number Int32 key, l_part Int32, l_supplier Int32, l_quantity Decimal(15,2), "
             "l_amount Decimal(15,2), l_discount Decimal(15,2), l_tax Decimal(15,2), l_returned String(1), "
             "l_status String(1), l_shipped Date, l_promised Date, l_received Date, l_terms String(25), "
             "l_carrier String(10), l_comment String(45)",
}
REGIONS = {
    "AFRICA": "EGYPT GHANA KENYA NIGERIA TUNISIA",
    "AMERICAS": "BRAZIL CANADA CHILE MEXICO USA",
    "ASIA": "CHINA INDIA JAPAN KOREA THAILAND",
    "EUROPE": "FRANCE GERMANY ITALY POLAND SWEDEN",
    "OCEANIA": "AUSTRALIA FIJI NAURU SAMOA TONGA",
}
NATIONS = [(name, region) for region, names in enumerate(REGIONS.values()) for name in names.split()]
SEGMENTS = "RETAIL BUILDING FARMING MARINE MINING".split()
PRIORITIES = ["1-RUSH", "2-HIGH", "3-NORMAL", "4-LOW", "5-NONE"]
CARRIERS = "AIR BARGE COURIER POST RAIL SEA TRUCK".split()
TERMS = ["EX WORKS", "FREE CARRIER", "DELIVERED", "COLLECTED"]
TYPES = [" ".join(words) for words in itertools.product(
    "BASIC COMPACT HEAVY LIGHT OFFER PREMIUM".split(), "CAST COATED FORGED MILLED ROLLED".split(),
    "BRASS COPPER IRON STEEL ZINC".split())]
PACKINGS = [" ".join(words) for words in itertools.product(
    "TINY SMALL MEDIUM LARGE HUGE".split(), "BAG BOX CAN CRATE DRUM PALLET ROLL TUBE".split())]
NAME_WORDS = ("amber anchor angle arch axle band beam bearing black blue bolt brace bracket brown cable cap chain "
              "clamp clip coil collar cone cover crank disc dowel elbow filter flange frame gasket gear green grey "
              "grid guide handle hinge hook hose hub joint key knob latch lever link mesh nozzle nut panel peg pin "
              "pipe piston plate plug pulley pump rail red ring rivet rod roller rotor screw seal shaft shim sleeve "
              "socket spacer spindle spring strap stud switch tube valve vent washer wedge wheel white wire "
              "yellow yoke").split()
COMMENT_WORDS = ("about after again agreed always asked before buyer called carrier changed checked claim complaint "
                 "confirmed credit customer damaged delivery deposit dock driver early express final gate goods held "
                 "invoice late loaded missing monthly never noted offer open packed paid partial pending pickup price "
                 "quote receipt refund regular remind request return sample sent short signed special stock the "
                 "twice under unpaid urgent waiting weekly with without").split()
DAYS = [str(datetime.date(2019, 1, 1) + datetime.timedelta(day)) for day in range(7 * 365)]
TODAY = DAYS.index("2022-06-17")
SUPPLIERS_PER_PART = 4


def amount(cents):
    return f"{cents / 100:.2f}"


def price_cents(part):
    return 90000 + part * 7919 % 110000


class Book:
    """Each method yields the rows of the table that it is named after. There are four lines to an order, on average."""

    def __init__(self, order_count):
        self.order_count = order_count
        self.customer_count, self.part_count = order_count // 10, order_count * 2 // 15
        self.supplier_count = order_count // 150
        self.rng = random.Random(1)
        self.prose = " ".join(self.rng.choices(COMMENT_WORDS, k=2000000))
        self.headers = []

    def below(self, bound):
        return int(self.rng.random() * bound)

    def pick(self, choices):
        return choices[self.below(len(choices))]

    def comment(self, longest):
        start = self.below(len(self.prose) - longest)
        return self.prose[start:start + longest - self.below(longest * 2 // 3)].strip()

    def supplier_of(self, part, choice):
        return (part * 31 + choice * (self.supplier_count // SUPPLIERS_PER_PART)) % self.supplier_count + 1

    def partner(self, kind, number):
        nation = self.below(len(NATIONS))
        phone = f"{10 + nation}-{100 + self.below(900)}-{self.below(10**7):07}"
        address = f"{1 + self.below(999)} {self.pick(NAME_WORDS)} {self.pick(COMMENT_WORDS)} road"
        return number, f"{kind} {number:09}", address, nation, phone, amount(self.below(1100000) - 100000)

    def regions(self):
        return [(number, name, self.comment(150)) for number, name in enumerate(REGIONS)]

    def nations(self):
        return [(number, *nation, self.comment(150)) for number, nation in enumerate(NATIONS)]

    def suppliers(self):
        for number in range(1, self.supplier_count + 1):
            yield *self.partner("Supplier", number), self.comment(100)

    def customers(self):
        for number in range(1, self.customer_count + 1):
            yield *self.partner("Customer", number), self.pick(SEGMENTS), self.comment(120)

    def parts(self):
        for number in range(1, self.part_count + 1):
            maker = 1 + self.below(5)
            yield (number, " ".join(self.rng.sample(NAME_WORDS, 5)), f"Maker {maker}",
                   f"Brand {maker}{1 + self.below(5)}", self.pick(TYPES), 1 + self.below(50), self.pick(PACKINGS),
                   amount(price_cents(number)), self.comment(25))

    def part_suppliers(self):
        for part in range(1, self.part_count + 1):
            for supplier in sorted(self.supplier_of(part, choice) for choice in range(SUPPLIERS_PER_PART)):
                yield part, supplier, 1 + self.below(9999), amount(100 + self.below(99900)), self.comment(200)

    def lines(self):
        below, pick = self.below, self.pick
        for index in range(self.order_count):
            order, day, total, statuses = 4 * index + 1 + below(4), below(len(DAYS) - 152), 0, set()
            for number in range(1, 2 + below(7)):
                part, quantity, discount, tax = 1 + below(self.part_count), 1 + below(50), below(11), below(9)
                cents = quantity * price_cents(part)
                shipped = day + 1 + below(121)
                received = shipped + 1 + below(30)
                status = "O" if shipped > TODAY else "F"
                statuses.add(status)
                total += cents * (100 - discount) * (100 + tax) // 10000
                yield (order, number, part, self.supplier_of(part, below(SUPPLIERS_PER_PART)), f"{quantity}.00",
                       amount(cents), f"0.{discount:02}", f"0.{tax:02}", "N" if received > TODAY else pick("RA"),
                       status, DAYS[shipped], DAYS[day + 30 + below(61)], DAYS[received], pick(TERMS), pick(CARRIERS),
                       self.comment(45))
            self.headers.append((order, statuses.pop() if len(statuses) == 1 else "P", total, day))

    def orders(self):
        """Sums up what lines() has made. Every third customer has ordered nothing."""
        for order, status, total, day in self.headers:
            customer = 3 * self.below(self.customer_count // 3) + 1 + self.below(2)
            yield (order, customer, status, amount(total), DAYS[day], self.pick(PRIORITIES),
                   f"Clerk {self.below(1000):04}", self.comment(80))


def write(folder, order_count):
    """Fills a simulator's file, and returns the source of each table."""
    book = Book(order_count)
    with Simulator(folder) as sim:
        return {table: sim.create(table, FIELDS[table], getattr(book, table)(), process="none")
                for table in sorted(FIELDS)}
