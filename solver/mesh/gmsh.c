/* The frame of a Gmsh file: its header, its names and the order of its sections. */
#include "solver/mesh/gmsh.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"

enum { MOST_SECTIONS = 64 }; /* of those that are read, as each is indexed anew */

static void expect_end(frt_scanner *in, const char *section)
{
    char line[FRT_SCAN_LINE];
    in->binary = false;
    bool found = frt_scan_line(in, line);
    if (strncmp(line, "$End", 4) == 0 && strcmp(line + 4, section) == 0)
        return;
    if (!found || in->at == in->end)
        frt_scan_fail(in, "the file is cut off: it ends before $End%s", section);
    else
        frt_scan_fail(in, "expected $End%s, found '%.40s'; is the section's count too low?",
                      section, line);
}

static void skip_section(frt_scanner *in, const char *section)
{
    char marker[FRT_SCAN_LINE + 4];
    int length = frt_format(marker, sizeof marker, "$End%s", section);
    const char *found = memmem(in->at, (size_t)(in->end - in->at), marker, (size_t)length);
    if (found)
        in->at = found + length;
    else
        frt_scan_fail(in, "the file is cut off: $%.40s has no %.44s", section, marker);
}

static void read_byte_order(frt_scanner *in)
{
    in->at += strspn(in->at, " \r");
    in->at += *in->at == '\n';
    in->binary = true;
    int64_t one = frt_scan_int(in, "the mark of the byte order");
    in->swapped = one == 1 << 24;
    if (one != 1 && !in->swapped)
        frt_scan_fail(in, "the file says that it is binary, but has no mark of its byte order");
}

static void read_format(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    double version = frt_scan_real(in, "the format's version");
    file->binary = frt_scan_int(in, "0 for text or 1 for binary") != 0;
    int64_t size = frt_scan_int(in, "the size of a number");
    file->version = version >= 2 && version < 3 ? 2 : 4;
    if (file->version == 4 && version != 4.1)
        frt_scan_fail(in,
                      "Gmsh format %g is not supported, only 2.2 and 4.1; convert it with "
                      "'gmsh FILE -save -format msh41'",
                      version);
    if (file->binary && size != 8 && (size != 4 || file->version == 2))
        frt_scan_fail(in, "binary numbers of %" PRId64 " bytes are not supported", size);
    in->size_bytes = size == 4 ? 4 : 8;
    if (file->binary && in->status == FRT_OK)
        read_byte_order(in);
}

static void read_name(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    char line[FRT_SCAN_LINE];
    frt_scan_begin_record(in);
    int64_t ndims = frt_scan_int(in, "a group's dimension");
    int64_t group = llabs(frt_scan_int(in, "a group's tag"));
    frt_scan_line(in, line);
    frt_scan_end_record(in, "a name");
    if (ndims < 0 || ndims > 3 || group > INT32_MAX)
        frt_scan_fail(in, "a group's dimension or tag is out of range");
    char *name = line + (line[0] == '"');
    char *closing = strrchr(name, '"');
    if (closing && name != line)
        *closing = '\0';
    if (in->status == FRT_OK)
        in->status = frt_draft_add_name(file->draft, (int)ndims, (int32_t)group, name, in->err);
}

static void read_names(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    int64_t count = frt_scan_check_count(in, frt_scan_int(in, "a count"), 3, "names");
    for (int64_t i = 0; i < count && in->status == FRT_OK; i++)
        read_name(file);
}

/* False for a section that says nothing about the mesh. */
static bool read_section(frt_gmsh *file, const char *section)
{
    bool partitioned = strcmp(section, "PartitionedEntities") == 0;
    bool parametric = strcmp(section, "ParametricNodes") == 0;
    if (strcmp(section, "MeshFormat") == 0)
        read_format(file);
    else if (strcmp(section, "PhysicalNames") == 0)
        read_names(file);
    else if (file->version == 4 && (partitioned || strcmp(section, "Entities") == 0))
        frt_gmsh_read_entities(file, partitioned);
    else if (parametric || strcmp(section, "Nodes") == 0)
        frt_gmsh_read_nodes(file, parametric);
    else if (strcmp(section, "Elements") == 0)
        frt_gmsh_read_elements(file);
    else
        return false;
    return true;
}

static void read_sections(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    char line[FRT_SCAN_LINE];
    bool has_elements = false;
    for (int count = 0; frt_scan_line(in, line);) {
        const char *section = line + 1;
        if (file->version == 0 && strcmp(line, "$MeshFormat") != 0 &&
            strcmp(line, "$Comments") != 0) {
            frt_scan_fail(in,
                          "not a Gmsh mesh of format 2.2 or 4.1, which starts with $MeshFormat");
        } else if (line[0] != '$') {
            continue; /* Gmsh passes over text between sections too */
        } else if (count == MOST_SECTIONS) {
            frt_scan_fail(in, "more sections of mesh data than the limit of %d", MOST_SECTIONS);
        } else if (read_section(file, section)) {
            expect_end(in, section);
            has_elements |= strcmp(section, "Elements") == 0;
            count++;
        } else {
            skip_section(in, section);
        }
    }
    if (file->version == 0)
        frt_scan_fail(in, "the file is empty");
    if (!has_elements)
        frt_scan_fail(in, "the file is cut off, or nothing was meshed: there is no $Elements");
}

frt_status frt_gmsh_parse(const char *path, const char *bytes, size_t count, frt_draft *out,
                          frt_error *err)
{
    frt_gmsh file = {.in = {.start = bytes, .at = bytes, .end = bytes + count, .err = err},
                     .draft = out};
    if (strncmp(bytes, "\xef\xbb\xbf", 3) == 0)
        file.in.at += 3;
    read_sections(&file);
    if (file.in.status != FRT_OK && file.binary)
        frt_error_prefix(err, "%s: byte %td", path, file.in.at - bytes);
    else if (file.in.status != FRT_OK)
        frt_error_prefix(err, "%s:%" PRId64, path, frt_scan_line_number(&file.in));
    frt_tag_table_free(&file.nodes);
    for (int ndims = 0; ndims < 4; ndims++) {
        frt_tag_table_free(&file.entities[ndims].tags);
        free(file.entities[ndims].groups);
    }
    return file.in.status;
}
