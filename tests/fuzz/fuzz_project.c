/* A project file is refused with a printable message, or all of its paths lie below its folder. */
#include <string.h>
#include <unistd.h>

#include "harness.h"
#include "project/project.h"

static char folder[] = "/tmp/odp-fuzz-XXXXXX";
static char path[sizeof folder + sizeof "/p.yaml"];

static void remove_folder(void)
{
    unlink(path);
    rmdir(folder);
}

static void save(const uint8_t *data, size_t size)
{
    if (!path[0]) {
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
        snprintf(path, sizeof path, "%s/p.yaml", folder);
    }
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void check_below(const char *named)
{
    size_t size = strlen(folder);
    REQUIRE(strncmp(named, folder, size) == 0 && named[size] == '/');
    REQUIRE(!strstr(named + size, "/..") && !strpbrk(named + size, "\\:"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    odp_error err;
    project_file project = {.path = path};
    save(data, size);
    odp_status rc = project_read(&project, NULL, &err);
    fuzz_check_outcome(rc, &err);
    if (rc == ODP_OK) check_below(project.mirror);
    for (int i = 0; rc == ODP_OK && i < project.output_count; i++) check_below(project.outputs[i].path);
    odp_arena_free(&project.arena);
    return 0;
}
