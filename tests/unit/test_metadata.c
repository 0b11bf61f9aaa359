#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "odata/metadata/fields.h"
#include "odata/metadata/functions.h"

#define KEY(name) "<Key><PropertyRef Name='" name "'/></Key>"
#define PROPERTY(name, type) "<Property Name='" name "' Type='" type "'/>"
#define TYPE(body) "<EntityType Name='T'>" body "</EntityType>"
#define ONE_SET "<EntityContainer><EntitySet Name='S' EntityType='A.T'/></EntityContainer>"

static odp_metadata metadata;
static odp_schema schema;
static odp_key_form key_form;
static odp_error err;

static odp_status parse(const char *definitions)
{
    odp_buf xml = {0};
    odp_buf_printf(
        &xml,
        "<x:Edmx xmlns:x='urn:x' xmlns:s='http://www.sap.com/Protocols/SAPData' Version='1.0'><x:DataServices>"
        "<Schema Namespace='N.S' Alias='A'>%s</Schema></x:DataServices></x:Edmx>",
        definitions);
    odp_status rc = odp_metadata_parse(xml.data, xml.size, &metadata, &err);
    odp_buf_free(&xml);
    return rc;
}

static odp_status describe(const char *definitions)
{
    odp_source source = {0};
    odp_schema_free(&schema);
    ODP_TRY(parse(definitions));
    odp_status rc = odp_fields_describe(&metadata, &metadata.sets[0], &source, &err);
    schema = source.schema;
    key_form = source.key_form;
    return rc;
}

static void assert_refused(odp_status rc, const char *words)
{
    assert_int_equal(rc, ODP_ERROR);
    if (!strstr(err.message, words)) fail_msg("%s", err.message);
}

static void base_and_complex_types_are_flattened_to_unique_names(void **state)
{
    (void)state;
    static const char *const names[] = {"ID", "Cost_Net", "Cost_Unit", "cost_net_2", "id_2"};
    assert_int_equal(
        describe(
            "<EntityType Name='T' BaseType='N.S.B'>" PROPERTY("Cost", "A.C") PROPERTY("cost_net", "Edm.Time") PROPERTY(
                "id",
                "Edm.Int32") "</EntityType>"
                             "<EntityType Name='B'>" KEY(
                                 "ID") "<Property Name='ID' Type='Edm.Decimal' Precision='20' Scale='0'/></EntityType>"
                                       "<ComplexType Name='C'><Property Name='Net' Type='Edm.Decimal' s:unit='Unit' "
                                       "s:filterable='false'/>"
                                       "<Property Name='Unit' Type='Edm.String' MaxLength='Max' s:label='A &amp; "
                                       "B'/></ComplexType>" ONE_SET),
        ODP_OK);
    assert_int_equal(schema.count, ODP_COUNT(names));
    for (int i = 0; i < schema.count; i++) assert_string_equal(schema.fields[i].name, names[i]);
    assert_int_equal(key_form, ODP_KEY_TRUE);
    assert_int_equal(schema.fields[0].type, ODP_TYPE_DIGITS);
    assert_string_equal(schema.fields[1].path, "Cost/Net");
    assert_string_equal(schema.fields[1].unit, "Cost_Unit");
    assert_int_equal(schema.fields[1].restriction, ODP_FILTER_NEVER);
    assert_string_equal(schema.fields[2].label, "A & B");
}

static void keys_that_are_no_identity_are_dropped(void **state)
{
    (void)state;
    assert_int_equal(describe(TYPE("<Key><PropertyRef Name='K'/><PropertyRef Name='ODQ_CHANGEMODE'/></Key>" PROPERTY(
                         "K", "Edm.String") PROPERTY("ODQ_CHANGEMODE", "Edm.String")) ONE_SET),
                     ODP_OK);
    assert_true(key_form == ODP_KEY_EVERY_FIELD && schema.key_count == 0 && metadata.sets[0].is_odp);
    assert_int_equal(schema.fields[1].role, ODP_ROLE_CHANGE_MODE);
    assert_int_equal(
        describe(TYPE(KEY("K") PROPERTY("K", "Edm.String") PROPERTY("ODQ_CHANGEMODE", "Edm.String")) ONE_SET), ODP_OK);
    assert_true(key_form == ODP_KEY_TRUE && schema.key_count == 1);
    assert_int_equal(describe("<EntityType Name='T' s:semantics='aggregate'>" KEY("ID") PROPERTY("ID", "Edm.String")
                                  PROPERTY("V", "Edm.Int32") "</EntityType>" ONE_SET),
                     ODP_OK);
    assert_true(key_form == ODP_KEY_GENERATED && schema.key_count == 0);
}

static void flawed_types_are_refused(void **state)
{
    (void)state;
    assert_refused(describe("<EntityType Name='T' BaseType='A.T'/>" ONE_SET), "derives from itself");
    assert_refused(
        describe(TYPE(PROPERTY("C", "A.C")) "<ComplexType Name='C'>" PROPERTY("C", "A.C") "</ComplexType>" ONE_SET),
        "nest deeper");
    assert_refused(describe(TYPE(PROPERTY("P", "Edm.Stream")) ONE_SET), "no fields");
    assert_refused(describe(TYPE(KEY("P") PROPERTY("P", "Edm.Stream") PROPERTY("Q", "Edm.Byte")) ONE_SET), "no column");
    assert_refused(describe(TYPE(PROPERTY("P", "Edm.Byte") PROPERTY("P", "Edm.Byte")) ONE_SET), "twice");
    assert_refused(describe(TYPE(KEY("Q") PROPERTY("P", "Edm.Byte")) ONE_SET), "its key");
    assert_refused(describe(ONE_SET), "missing");
}

static void flawed_documents_are_refused(void **state)
{
    (void)state;
    static const char entities[] = "<!DOCTYPE Edmx [<!ENTITY a 'b'>]><Edmx>&a;</Edmx>";
    static const char v4[] = "<Edmx Version='4.0'/>";
    assert_refused(odp_metadata_parse(entities, strlen(entities), &metadata, &err), "document type");
    assert_refused(odp_metadata_parse(v4, strlen(v4), &metadata, &err), "V4");
    assert_int_equal(odp_metadata_parse(v4, strlen(v4) - 1, &metadata, &err), ODP_LATER);
    odp_buf deep = {0};
    for (int i = 0; i < ODP_MAX_XML_DEPTH; i++) odp_buf_puts(&deep, "<a>");
    assert_refused(parse(odp_buf_text(&deep)), "nested deeper");
    odp_buf_free(&deep);
}

static void the_number_of_fields_is_limited(void **state)
{
    (void)state;
    for (int count = ODP_MAX_FIELDS; count <= ODP_MAX_FIELDS + 1; count++) {
        odp_buf type = {0};
        odp_buf_puts(&type, ONE_SET "<EntityType Name='T'>");
        for (int i = 0; i < count; i++) odp_buf_printf(&type, PROPERTY("F%d", "Edm.Byte"), i);
        odp_buf_puts(&type, "</EntityType>");
        assert_int_equal(describe(odp_buf_text(&type)), count == ODP_MAX_FIELDS ? ODP_OK : ODP_ERROR);
        odp_buf_free(&type);
    }
}

/* Two sets with delta, whose links sets have names that say nothing. `owners` are the functions expected for each. */
static void expect_functions(const char *const sets[2], const char *const functions[2], const char *const owners[2])
{
    odp_buf xml = {0};
    for (int i = 0; i < 2; i++)
        odp_buf_printf(
            &xml,
            "<EntityType Name='T%d'/><EntityType Name='L%d'>" PROPERTY(
                "DeltaToken",
                "Edm.String") "<NavigationProperty Name='ChangesAfter' Relationship='A.R%d' ToRole='to'/></EntityType>"
                              "<Association Name='R%d'><End Role='to' Type='N.S.T%d'/></Association>",
            i, i, i, i, i);
    odp_buf_puts(&xml, "<EntityContainer>");
    for (int i = 0; i < 2; i++)
        odp_buf_printf(&xml,
                       "<EntitySet Name='%s' EntityType='A.T%d'/><EntitySet Name='L%d' EntityType='A.L%d'/>"
                       "<FunctionImport Name='%s' ReturnType='A.Ended'/>",
                       sets[i], i, 1 - i, 1 - i, functions[i]);
    odp_buf_puts(&xml, "</EntityContainer>");
    assert_int_equal(parse(odp_buf_text(&xml)), ODP_OK);
    for (int i = 0; i < 2; i++) {
        const odp_entity_set *set = odp_metadata_find_set(&metadata, sets[i]);
        assert_int_equal(set->links->name[1], '0' + i);
        const char *found = odp_function_find(&metadata, set, "Ended").name;
        assert_string_equal(found ? found : "", owners[i]);
    }
    odp_buf_free(&xml);
}

static void functions_are_matched_by_provider_or_not_at_all(void **state)
{
    (void)state;
    const char *whole[] = {"TerminateDeltasForEntityOfITEM", "TerminateDeltasForEntityOfITEM_2"};
    const char *shortened[] = {"TDeltForITEM", "TerminateDeltasForEntityOfSALES_ITEM"};
    const char *none[] = {"", ""};
    expect_functions((const char *[]){"EntityOfITEM", "EntityOfITEM_2"}, whole, whole);
    expect_functions((const char *[]){"EntityOfITEM", "EntityOfSALES_ITEMS"}, shortened, shortened);
    expect_functions((const char *[]){"AttrOfX", "TextsOfX"}, (const char *[]){"TDeltForX", "TDeltForX1"}, none);
    expect_functions((const char *[]){"AttrOfLONG_A", "AttrOfLONG_B"},
                     (const char *[]){"TDeltForLONG_", "TDeltForLONG1"}, none);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base_and_complex_types_are_flattened_to_unique_names),
        cmocka_unit_test(keys_that_are_no_identity_are_dropped),
        cmocka_unit_test(flawed_types_are_refused),
        cmocka_unit_test(flawed_documents_are_refused),
        cmocka_unit_test(the_number_of_fields_is_limited),
        cmocka_unit_test(functions_are_matched_by_provider_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
