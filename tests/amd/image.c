/* image.c: loads a code object, which is an ELF shared library, and keeps the instructions read from it. */
#include "machine.h"

#include <elf.h>

enum { R_AMDGPU_ABS64 = 3, R_AMDGPU_RELATIVE64 = 13 };

struct image {
    uint8_t *base;
    size_t bytes;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const char *names;
    instruction **decoded; /* for each word */
    image *next;
};

static image *images;

static void relocate(const image *code, const Elf64_Rela *relocation)
{
    const int type = ELF64_R_TYPE(relocation->r_info);
    if (type != R_AMDGPU_ABS64 && type != R_AMDGPU_RELATIVE64)
        fault("unknown relocation %d", type);
    const uint8_t *target =
        code->base + code->symbols[ELF64_R_SYM(relocation->r_info)].st_value + relocation->r_addend;
    memcpy(code->base + relocation->r_offset, (const void *)&target, sizeof target);
}

image *image_load(const uint8_t *elf)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)elf;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(elf + header->e_phoff);
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(elf + header->e_shoff);
    image *code = allocate(sizeof *code);
    for (const Elf64_Phdr *s = segments; s < segments + header->e_phnum; s++)
        if (s->p_type == PT_LOAD) /* these come in order of address */
            code->bytes = s->p_vaddr + s->p_memsz;
    code->base = memory_new(code->bytes);
    if (!code->base)
        fault("no room for an image");
    memset(code->base, 0, code->bytes);
    for (const Elf64_Phdr *s = segments; s < segments + header->e_phnum; s++)
        if (s->p_type == PT_LOAD)
            memcpy(code->base + s->p_vaddr, elf + s->p_offset, s->p_filesz);

    for (const Elf64_Shdr *s = sections; s < sections + header->e_shnum; s++)
        if (s->sh_type == SHT_DYNSYM) {
            code->symbols = (const Elf64_Sym *)(code->base + s->sh_addr);
            code->symbol_count = s->sh_size / sizeof(Elf64_Sym);
            code->names = (const char *)code->base + sections[s->sh_link].sh_addr;
        }
    if (!code->symbols)
        fault("an image has no symbols");
    for (const Elf64_Shdr *s = sections; s < sections + header->e_shnum; s++)
        for (size_t r = 0; s->sh_type == SHT_RELA && r < s->sh_size / sizeof(Elf64_Rela); r++)
            relocate(code, (const Elf64_Rela *)(elf + s->sh_offset) + r);

    code->decoded = (instruction **)allocate(code->bytes / 4 * sizeof(instruction *));
    code->next = images;
    return images = code;
}

void *image_symbol(const image *code, const char *name, uint32_t *bytes)
{
    for (const Elf64_Sym *symbol = code->symbols; symbol < code->symbols + code->symbol_count; symbol++)
        if (same(code->names + symbol->st_name, name)) {
            *bytes = symbol->st_size;
            return code->base + symbol->st_value;
        }
    return NULL;
}

image *image_around(const void *address)
{
    for (image *code = images; code; code = code->next)
        if ((uintptr_t)address - (uintptr_t)code->base < code->bytes)
            return code;
    fault("address %p is in no image", address);
}

const instruction *image_instruction(image *code, const uint8_t *pc)
{
    const size_t place = (uintptr_t)pc - (uintptr_t)code->base;
    if (place >= code->bytes)
        fault("a jump leaves the image");
    instruction **kept = &code->decoded[place / 4];
    return *kept ? *kept : (*kept = decode(pc));
}
