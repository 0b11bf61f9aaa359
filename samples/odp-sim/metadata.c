#include "metadata.h"

#include "reply.h"

static void add_attribute(buffer *out, const char *name, const char *value)
{
    if (!value) return;
    buffer_format(out, " %s=\"", name);
    buffer_add_xml(out, value);
    buffer_add(out, "\"");
}

static void write_facets(buffer *out, const field *of)
{
    if (of->in_key || !of->nullable) add_attribute(out, "Nullable", "false");
    if (of->type == EDM_DECIMAL) {
        buffer_format(out, " Precision=\"%d\"", of->length);
        if (of->scale == NO_FACET)
            add_attribute(out, "sap:variable-scale", "true");
        else
            buffer_format(out, " Scale=\"%d\"", of->scale);
    } else if (of->type >= EDM_DATETIME && of->type <= EDM_TIME) {
        buffer_format(out, " Precision=\"%d\"", of->length == NO_FACET ? 0 : of->length);
    } else if ((of->type == EDM_STRING || of->type == EDM_BINARY) && of->length != NO_FACET) {
        buffer_format(out, " MaxLength=\"%d\"", of->length);
    }
}

static void write_property(buffer *out, const field *of)
{
    buffer_add(out, "<Property");
    add_attribute(out, "Name", of->name);
    buffer_format(out, " Type=\"Edm.%s\"", edm_type_name(of->type));
    write_facets(out, of);
    if (text_is(of->role, "parameter"))
        add_attribute(out, "sap:parameter", "mandatory");
    else
        add_attribute(out, "sap:aggregation-role", of->role);
    if (of->required_in_filter) add_attribute(out, "sap:required-in-filter", "true");
    add_attribute(out, "sap:unit", of->unit);
    add_attribute(out, "sap:semantics", of->semantics);
    add_attribute(out, "sap:display-format", of->display_format);
    add_attribute(out, "sap:label", of->label);
    add_attribute(out, "sap:filter-restriction", of->filter_restriction);
    buffer_add(out, " sap:creatable=\"false\" sap:updatable=\"false\"");
    if (!of->filterable) add_attribute(out, "sap:filterable", "false");
    buffer_add(out, "/>\n");
}

static bool is_first_member(const source *from, int index)
{
    const char *parent = from->fields[index].complex;
    for (int i = 0; parent && i < index; i++) {
        if (text_is(from->fields[i].complex, parent)) return false;
    }
    return parent != NULL;
}

static void write_entity_type(buffer *out, const source *from)
{
    buffer_format(out, "<EntityType Name=\"%s\"", from->set);
    add_attribute(out, "sap:label", from->description);
    if (text_is(from->key_form, "generated")) add_attribute(out, "sap:semantics", "aggregate");
    buffer_add(out, " sap:content-version=\"1\">\n");
    if (!text_is(from->key_form, "none")) {
        buffer_add(out, "<Key>");
        for (int i = 0; i < from->field_count; i++) {
            if (!from->fields[i].in_key) continue;
            buffer_add(out, "<PropertyRef");
            add_attribute(out, "Name", from->fields[i].name);
            buffer_add(out, "/>");
        }
        buffer_add(out, "</Key>\n");
    }
    for (int i = 0; i < from->field_count; i++) {
        const char *parent = from->fields[i].complex;
        if (!parent) write_property(out, &from->fields[i]);
        if (!is_first_member(from, i)) continue;
        buffer_format(out, "<Property Name=\"%s\" Type=\"%s.%s_%s\" Nullable=\"false\"/>\n", parent, from->service,
                      from->set, parent);
    }
    buffer_add(out, "</EntityType>\n");
}

static void write_complex_types(buffer *out, const source *from)
{
    for (int first = 0; first < from->field_count; first++) {
        if (!is_first_member(from, first)) continue;
        const char *parent = from->fields[first].complex;
        buffer_format(out, "<ComplexType Name=\"%s_%s\">\n", from->set, parent);
        for (int i = first; i < from->field_count; i++) {
            if (text_is(from->fields[i].complex, parent)) write_property(out, &from->fields[i]);
        }
        buffer_add(out, "</ComplexType>\n");
    }
}

static void write_links_type(buffer *out, const source *from)
{
    buffer_format(
        out,
        "<EntityType Name=\"%s\" sap:content-version=\"1\">\n"
        "<Key><PropertyRef Name=\"DeltaToken\"/></Key>\n"
        "<Property Name=\"DeltaToken\" Type=\"Edm.String\" Nullable=\"false\" sap:filterable=\"false\"/>\n"
        "<Property Name=\"CreatedAt\" Type=\"Edm.DateTime\" Nullable=\"false\" Precision=\"0\"/>\n"
        "<Property Name=\"IsInitialLoad\" Type=\"Edm.Boolean\" Nullable=\"false\" sap:filterable=\"false\"/>\n"
        "<NavigationProperty Name=\"ChangesAfter\" Relationship=\"%s.to%s\" FromRole=\"FromRole_to%s\""
        " ToRole=\"ToRole_to%s\"/>\n</EntityType>\n",
        from->links_set, from->service, from->set, from->set, from->set);
    buffer_format(out,
                  "<Association Name=\"to%s\" sap:content-version=\"1\">\n"
                  "<End Type=\"%s.%s\" Multiplicity=\"1\" Role=\"FromRole_to%s\"/>\n"
                  "<End Type=\"%s.%s\" Multiplicity=\"*\" Role=\"ToRole_to%s\"/>\n</Association>\n",
                  from->set, from->service, from->links_set, from->set, from->service, from->set, from->set);
}

static void write_parameters_type(buffer *out, const source *from)
{
    buffer_format(out, "<EntityType Name=\"%sParameters\" sap:semantics=\"parameters\">\n<Key>", from->set);
    for (int i = 0; i < from->parameter_count; i++)
        buffer_format(out, "<PropertyRef Name=\"%s\"/>", from->parameters[i].name);
    buffer_add(out, "</Key>\n");
    for (int i = 0; i < from->parameter_count; i++) {
        field parameter = from->parameters[i];
        parameter.nullable = parameter.filterable = false;
        write_property(out, &parameter);
    }
    buffer_format(
        out,
        "<NavigationProperty Name=\"Results\" Relationship=\"%s.to%s\" FromRole=\"Given\" ToRole=\"Found\"/>\n"
        "</EntityType>\n<Association Name=\"to%s\">\n"
        "<End Type=\"%s.%sParameters\" Multiplicity=\"1\" Role=\"Given\"/>\n"
        "<End Type=\"%s.%s\" Multiplicity=\"*\" Role=\"Found\"/>\n</Association>\n",
        from->service, from->set, from->set, from->service, from->set, from->service, from->set);
}

static void write_ordinary_sets(buffer *out, const source *from)
{
    bool is_view = from->parameter_count > 0;
    buffer_format(out, "<EntitySet Name=\"%s%s\" EntityType=\"%s.%s\"", from->set, is_view ? "Results" : "",
                  from->service, from->set);
    if (is_view) add_attribute(out, "sap:addressable", "false");
    if (from->requires_filter) add_attribute(out, "sap:requires-filter", "true");
    buffer_add(out, "/>\n");
    if (!is_view) return;
    buffer_format(out,
                  "<EntitySet Name=\"%s\" EntityType=\"%s.%sParameters\" sap:pageable=\"false\"/>\n"
                  "<AssociationSet Name=\"to%s\" Association=\"%s.to%s\">\n"
                  "<End EntitySet=\"%s\" Role=\"Given\"/>\n<End EntitySet=\"%sResults\" Role=\"Found\"/>\n"
                  "</AssociationSet>\n",
                  from->set, from->service, from->set, from->set, from->service, from->set, from->set, from->set);
}

static void write_odp_sets(buffer *out, const source *from, const char *terminate_method)
{
    bool has_delta = source_has_delta(from);
    buffer_format(out,
                  "<EntitySet Name=\"%s\" EntityType=\"%s.%s\" sap:creatable=\"false\" sap:updatable=\"false\""
                  " sap:deletable=\"false\" sap:content-version=\"1\"%s sap:maxpagesize=\"2000000000\"/>\n",
                  from->set, from->service, from->set, has_delta ? " sap:change-tracking=\"true\"" : "");
    if (!has_delta) return;
    buffer_format(out, "<EntitySet Name=\"%s\" EntityType=\"%s.%s\" sap:content-version=\"1\"/>\n", from->links_set,
                  from->service, from->links_set);
    buffer_format(out,
                  "<AssociationSet Name=\"to%s_AssocSet\" Association=\"%s.to%s\" sap:content-version=\"1\">\n"
                  "<End EntitySet=\"%s\" Role=\"FromRole_to%s\"/>\n<End EntitySet=\"%s\" Role=\"ToRole_to%s\"/>\n"
                  "</AssociationSet>\n",
                  from->set, from->service, from->set, from->links_set, from->set, from->set, from->set);
    buffer_format(out, "<FunctionImport Name=\"%s\" ReturnType=\"%s.ChangeTrackingDetails\" m:HttpMethod=\"GET\"/>\n",
                  from->subscribed_function, from->service);
    buffer_format(
        out, "<FunctionImport Name=\"%s\" ReturnType=\"%s.SubscriptionTerminationDetails\" m:HttpMethod=\"%s\"/>\n",
        from->terminate_function, from->service, terminate_method);
}

static void write_personal_fields(buffer *out, const source *from)
{
    for (const field *each = from->fields; each < from->fields + from->field_count; each++) {
        if (!each->personal) continue;
        buffer_format(out,
                      "<Annotations Target=\"%s.%s%s%s/%s\" xmlns=\"http://docs.oasis-open.org/odata/ns/edm\">"
                      "<Annotation Term=\"PersonalData.IsPotentially%s\"/></Annotations>\n",
                      from->service, from->set, each->complex ? "_" : "", each->complex ? each->complex : "",
                      each->name, text_is(each->personal, "sensitive") ? "Sensitive" : "Personal");
    }
}

static void write_version_4(buffer *out, const char *service)
{
    buffer_format(out,
                  "<edmx:Edmx Version=\"4.0\" xmlns:edmx=\"http://docs.oasis-open.org/odata/ns/edmx\">"
                  "<edmx:DataServices><Schema Namespace=\"%s\" xmlns=\"http://docs.oasis-open.org/odata/ns/edm\">"
                  "<EntityContainer Name=\"Container\"/></Schema></edmx:DataServices></edmx:Edmx>\n",
                  service);
}

void metadata_reply(request *call, source *sources)
{
    buffer *out = &call->body;
    reply_begin(call, 200, XML_TYPE);
    buffer_add(out, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
    if (switch_is(&call->settings, "metadata", "v4")) {
        write_version_4(out, sources->service);
        return;
    }
    buffer_format(out,
                  "<edmx:Edmx Version=\"1.0\" xmlns:edmx=\"http://schemas.microsoft.com/ado/2007/06/edmx\""
                  " xmlns:m=\"http://schemas.microsoft.com/ado/2007/08/dataservices/metadata\""
                  " xmlns:sap=\"http://www.sap.com/Protocols/SAPData\">\n"
                  "<edmx:Reference Uri=\"../vocabularies/PersonalData\""
                  " xmlns:edmx=\"http://docs.oasis-open.org/odata/ns/edmx\">"
                  "<edmx:Include Namespace=\"com.sap.vocabularies.PersonalData.v1\" Alias=\"PersonalData\"/>"
                  "</edmx:Reference>\n"
                  "<edmx:DataServices m:DataServiceVersion=\"2.0\">\n"
                  "<Schema Namespace=\"%s\" xml:lang=\"en\" sap:schema-version=\"1\""
                  " xmlns=\"http://schemas.microsoft.com/ado/2008/09/edm\">\n",
                  sources->service);
    for (source *each = sources; each; each = each->next) {
        source_load_fields(&call->db, &call->settings, each);
        write_entity_type(out, each);
        write_complex_types(out, each);
        if (source_has_delta(each)) write_links_type(out, each);
        if (each->parameter_count) write_parameters_type(out, each);
    }
    buffer_format(out,
                  "<ComplexType Name=\"ChangeTrackingDetails\">"
                  "<Property Name=\"SubscribedFlag\" Type=\"Edm.Boolean\" Nullable=\"false\"/></ComplexType>\n"
                  "<ComplexType Name=\"SubscriptionTerminationDetails\">"
                  "<Property Name=\"ResultFlag\" Type=\"Edm.Boolean\" Nullable=\"false\"/></ComplexType>\n"
                  "<EntityContainer Name=\"%s_Entities\" m:IsDefaultEntityContainer=\"true\""
                  " sap:supported-formats=\"json\">\n",
                  sources->service);
    for (const source *each = sources; each; each = each->next) {
        if (each->process == PROCESS_ORDINARY)
            write_ordinary_sets(out, each);
        else
            write_odp_sets(out, each, switch_text(&call->settings, "terminate_method"));
    }
    buffer_add(out, "</EntityContainer>\n");
    for (const source *each = sources; each; each = each->next) write_personal_fields(out, each);
    buffer_add(out, "<Annotation Term=\"Core.SchemaVersion\" String=\"1.0.0\""
                    " xmlns=\"http://docs.oasis-open.org/odata/ns/edm\"/>\n"
                    "<atom:link rel=\"self\" xmlns:atom=\"http://www.w3.org/2005/Atom\"");
    add_attribute(out, "href", pool_format(&call->memory, "%s%s", request_origin(call), call->path));
    buffer_add(out, "/>\n</Schema>\n</edmx:DataServices>\n</edmx:Edmx>\n");
}
