/* decode.c: reads an instruction from the text that LLVM's disassembler makes of it, which spares a decoder
 * for each generation of encodings. */
#include "machine.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* From LLVM's C interface. The library comes with the offload runtime, but its headers do not. */
void LLVMInitializeAMDGPUTargetInfo(void);
void LLVMInitializeAMDGPUTargetMC(void);
void LLVMInitializeAMDGPUDisassembler(void);
void *LLVMCreateDisasmCPU(const char *triple, const char *cpu, void *info, int tag, void *operands,
                          void *symbols);
size_t LLVMDisasmInstruction(void *disassembler, const uint8_t *bytes, uint64_t size, uint64_t pc, char *text,
                             size_t room);

enum { LONGEST_INSTRUCTION = 12, TEXT_BYTES = 256 };

void *allocate(size_t bytes)
{
    void *block = aligned_alloc(64, (bytes / 64 + 1) * 64);
    if (!block)
        fault("out of memory");
    return memset(block, 0, bytes);
}

static int number_in(const char *text)
{
    return (int)strtol(text + strcspn(text, "-0123456789"), NULL, 0);
}

static void read_constant(operand *o, const char *word)
{
    o->kind = OPERAND_CONSTANT;
    o->literal = begins(word, "0x");
    if (!strchr(word, '.')) {
        o->as_64_bits = *word == '-' ? (uint64_t)strtoll(word, NULL, 0) : strtoull(word, NULL, 0);
        o->as_32_bits = (uint32_t)o->as_64_bits;
        return;
    }
    const double value = begins(word, "0.159") ? 0.5 / M_PI : strtod(word, NULL);
    const float narrow = (float)value;
    memcpy(&o->as_64_bits, &value, sizeof value);
    memcpy(&o->as_32_bits, &narrow, sizeof narrow);
}

static bool read_register(operand *o, const char *word)
{
    static const struct {
        const char *name;
        int first, registers;
    } named[] = {{"vcc", VCC, 2},
                 {"vcc_lo", VCC, 1},
                 {"vcc_hi", VCC + 1, 1},
                 {"exec", EXEC, 2},
                 {"exec_lo", EXEC, 1},
                 {"exec_hi", EXEC + 1, 1},
                 {"flat_scratch_lo", FLAT_SCRATCH, 1},
                 {"flat_scratch_hi", FLAT_SCRATCH + 1, 1},
                 {"src_shared_base", SHARED_BASE, 2},
                 {"src_private_base", PRIVATE_BASE, 2},
                 {"m0", M0, 1},
                 {"src_scc", SCC, 1}};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (same(word, named[i].name)) {
            o->kind = OPERAND_SCALAR, o->first = named[i].first, o->registers = named[i].registers;
            return true;
        }
    if (!strchr("sva", word[0]) || !(word[1] == '[' || isdigit(word[1])))
        return false;
    o->kind = word[0] == 's' ? OPERAND_SCALAR : OPERAND_VECTOR;
    o->first = number_in(word);
    o->registers = word[1] == '[' ? number_in(strchr(word, ':')) - o->first + 1 : 1;
    o->first += word[0] == 'a' ? FIRST_ACCUMULATOR : 0;
    return true;
}

static bool read_operand(operand *o, char *word)
{
    if (begins(word, "sext("))
        o->sign_extended = true, word += strlen("sext(");
    if (begins(word, "neg("))
        o->negated = true, word += strlen("neg(");
    if (word[0] == '-' && !isdigit(word[1]))
        o->negated = true, word++;
    if (word[0] == '|')
        o->absolute = true, word++;
    word[strcspn(word, "|)")] = '\0';
    if (word[0] == '-' || isdigit(word[0]))
        read_constant(o, word);
    return o->kind == OPERAND_CONSTANT || same(word, "off") || same(word, "null") || read_register(o, word);
}

/* From a list such as [1,0,1]. */
static int list_item(const char *word, size_t item)
{
    const char *list = strchr(word, '[');
    return 2 * item + 2 < strlen(list) ? list[2 * item + 1] - '0' : 0;
}

static uint8_t list_bits(const char *word)
{
    return list_item(word, 0) | list_item(word, 1) << 1 | list_item(word, 2) << 2;
}

static field read_field(const char *word)
{
    const int bits = strstr(word, ":BYTE_") ? 8 : strstr(word, ":WORD_") ? 16 : 0;
    return (field){bits ? bits * number_in(strchr(word, ':')) : 0, bits};
}

static bool read_row_pattern(instruction *in, const char *word)
{
    for (int lane = 0; lane < ROW_LANES; lane++) {
        int source;
        if (begins(word, "quad_perm:"))
            source = lane / 4 * 4 + list_item(word, lane % 4);
        else if (begins(word, "row_shr:"))
            source = lane - number_in(word);
        else if (begins(word, "row_ror:"))
            source = (lane + ROW_LANES - number_in(word)) % ROW_LANES;
        else if (begins(word, "row_xmask:"))
            source = lane ^ number_in(word);
        else if (same(word, "row_half_mirror"))
            source = lane ^ 7;
        else
            return false;
        in->row_source[lane] = (int8_t)source;
    }
    return in->permutes_rows = strstr(in->text, "row_mask:0xf bank_mask:0xf bound_ctrl:1");
}

static bool read_modifier(instruction *in, const char *word)
{
    static const char *const without_effect[] = {
        "slc", "nt", "offen", "row_mask:0xf", "bank_mask:0xf", "bound_ctrl:1", "dst_unused:UNUSED_PAD"};
    for (size_t i = 0; i < COUNT_OF(without_effect); i++)
        if (same(word, without_effect[i]))
            return true;
    const int first_source = strstr(in->text, "_co_") ? 2 : 1;
    if (begins(word, "offset"))
        in->offset[begins(word, "offset1")] = number_in(strchr(word, ':'));
    else if (same(word, "glc") || same(word, "sc0"))
        in->glc = true;
    else if (same(word, "dlc"))
        in->dlc = true;
    else if (same(word, "sc1"))
        in->sc1 = true;
    else if (same(word, "clamp"))
        in->clamp = true;
    else if (begins(word, "mul:") || begins(word, "div:"))
        in->output_scale = word[0] == 'm' ? number_in(word) : 1.0 / number_in(word);
    else if (begins(word, "op_sel"))
        in->half[begins(word, "op_sel_hi")].takes_high = list_bits(word);
    else if (begins(word, "neg_"))
        in->half[begins(word, "neg_hi")].negates = list_bits(word);
    else if (begins(word, "dst_sel:"))
        in->result_part = read_field(word);
    else if (same(word, "dst_unused:UNUSED_PRESERVE"))
        in->keeps_rest = true;
    else if (begins(word, "src0_sel:") || begins(word, "src1_sel:"))
        in->operands[first_source + number_in(word)].part = read_field(word);
    else
        return read_row_pattern(in, word);
    return true;
}

/* Such as vmcnt(0). The few instructions that have these look at the text themselves. */
static bool is_special_operand(const char *word)
{
    return strchr(word, '(') && !begins(word, "sext(") && !begins(word, "neg(");
}

static instruction *read_text(const char *text)
{
    static const char *const encodings[] = {"_dpp", "_sdwa", "_e32", "_e64"};
    char words[TEXT_BYTES], *rest;
    instruction *in = allocate(sizeof *in);
    in->text = strdup(text + strspn(text, " \t"));
    in->half[1].takes_high = 7;
    snprintf(words, sizeof words, "%s", text);
    char *name = strtok_r(words, " \t", &rest);
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if (strstr(name, encodings[i]))
            *strstr(name, encodings[i]) = '\0';
    for (char *word; (word = strtok_r(NULL, " \t", &rest)) && !is_special_operand(word);) {
        if (word[strlen(word) - 1] == ',')
            word[strlen(word) - 1] = '\0';
        if (same(word, "::")) {
            in->partner = read_text(rest);
            break;
        }
        if (!read_modifier(in, word) && !(in->operand_count < (int)COUNT_OF(in->operands) &&
                                          read_operand(&in->operands[in->operand_count++], word)))
            fault("cannot read %s in: %s", word, in->text);
    }
    if (!decode_scalar(in, name) && !decode_cross_lane(in, name) && !decode_vector(in, name) &&
        !decode_access(in, name))
        fault("unknown instruction: %s", in->text);
    return in;
}

instruction *decode(const uint8_t *pc)
{
    static void *disassembler;
    if (!disassembler) {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUDisassembler();
        disassembler = LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", the_chip()->arch, NULL, 0, NULL, NULL);
    }
    char text[TEXT_BYTES];
    const size_t bytes = LLVMDisasmInstruction(disassembler, pc, LONGEST_INSTRUCTION, 0, text, sizeof text);
    if (!bytes)
        fault("the next word is no instruction");
    instruction *in = read_text(text);
    in->bytes = (int)bytes;
    return in;
}
