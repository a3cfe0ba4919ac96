#include "tools/tuner/draft.h"

#include "tools/commands.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct sparse_draft sparse_draft_open(const char *path)
{
    /* Renaming would replace a link or a device, where the user meant what is behind it. */
    struct sparse_draft draft = {.path = realpath(path, NULL)};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!*path || (exists && !S_ISREG(old.st_mode)))
        errx(EXIT_FAILURE, "cannot write %s: not a regular file", path);
    if (!draft.path)
        draft.path = sparse_tool_allocated(strdup(path));
    if (asprintf(&draft.temporary, "%s.%d.tmp", draft.path, (int)getpid()) < 0 ||
        !(draft.out = fopen(draft.temporary, "wx")))
        err(EXIT_FAILURE, "cannot write %s", path);
    if (exists)
        fchmod(fileno(draft.out), old.st_mode & ACCESSPERMS);
    return draft;
}

void sparse_draft_discard(struct sparse_draft draft)
{
    fclose(draft.out);
    unlink(draft.temporary);
    free(draft.temporary);
    free(draft.path);
}

void sparse_draft_publish(struct sparse_draft draft)
{
    bool published = fflush(draft.out) == 0 && !ferror(draft.out) &&
                     fsync(fileno(draft.out)) == 0 && rename(draft.temporary, draft.path) == 0;
    if (!published)
        warn("cannot write %s", draft.path);
    sparse_draft_discard(draft);
    if (!published)
        exit(EXIT_FAILURE);
}
