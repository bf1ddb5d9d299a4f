#include "run/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

md_status md_folder_note(md_folder *folder, md_error *err)
{
    folder->descriptor = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    folder->noted = folder->descriptor >= 0;
    return folder->noted ? MD_OK
                         : md_fail(err, MD_FAILED, "cannot open the current folder: %s", strerror(errno));
}

md_status md_folder_return(md_folder *folder, md_status status, md_error *err)
{
    if (folder->noted && fchdir(folder->descriptor) != 0 && status == MD_OK)
        status = md_fail(err, MD_FAILED, "cannot return to an earlier folder: %s", strerror(errno));
    md_folder_forget(folder);
    return status;
}

void md_folder_forget(md_folder *folder)
{
    if (folder->noted)
        close(folder->descriptor);
    folder->noted = false;
}
