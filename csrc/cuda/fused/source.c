#include "cuda/fused/source.h"

#include "cuda/fused/text.h"

typedef enum { NO_BLOCK, INNER_LOOP, OUTER_LOOP, TRANSFER } block_kind;

typedef struct {
    bz_text text;
    const bz_kernel *kernel;
    const bz_variant *variant;
    block_kind block; /* that is open */
} writer;

static const char *const access_names[] = {"STRIDED", "VECTOR", "SAME", "SHIFTED", "LEADING", "TRANSPOSED", "STAGED"};

static const char *stored_type(bz_dtype dtype) { return bz_dtypes[dtype].name; }
static const char *value_type(bz_dtype dtype) { return stored_type(dtype == BZ_F16 ? BZ_F32 : dtype); }

const char *bz_function_suffix(const bz_loop *loop)
{
    const int flags = bz_ops[loop->op].flags;
    return flags & BZ_SECOND ? "_second" : flags & BZ_KNOWS_HALF && loop->out == BZ_F16 ? "_half" : "";
}

static void write_function(writer *out, int loop)
{
    if (bz_is_custom(loop))
        bz_write(&out->text, "%s", bz_loops[loop].symbol);
    else
        bz_write(&out->text, "op_%s%s", bz_ops[bz_loops[loop].op].name, bz_function_suffix(&bz_loops[loop]));
}

static void open_block(writer *out, block_kind block)
{
    static const char *const openings[] = {"", "    each_point (u, v) {\n", "    each_result (v) {\n",
                                           "    TRANSFER(\n"};
    static const char *const closings[] = {"", "    }\n", "    }\n", "    )\n"};
    if (out->block != block)
        bz_write(&out->text, "%s%s", closings[out->block], openings[block]);
    out->block = block;
}

/* As in NumPy, any byte but zero is true. A C++ bool may hold only 0 or 1. */
static const char *loaded_type(bz_dtype dtype) { return stored_type(dtype == BZ_BOOL ? BZ_U8 : dtype); }

static void write_value(writer *out, int index)
{
    const bz_instruction *source = &out->kernel->instructions[index];
    const char *element = source->code == BZ_CONSTANT ? "" : source->outer ? "[ROWS ? 0 : v]" : "[u][v]";
    const bz_dtype loaded = source->code == BZ_LOAD ? source->dtype : BZ_NO_DTYPE;
    bz_write(&out->text,
             loaded == BZ_F16    ? "unpack(x%d%s)"
             : loaded == BZ_BOOL ? "bool(x%d%s)"
                                 : "x%d%s",
             index, element);
}

static void write_arguments(writer *out, const bz_instruction *instruction)
{
    for (int j = 0; j < instruction->arity; j++) {
        bz_write(&out->text, j > 0 ? ", " : "");
        write_value(out, instruction->args[j]);
    }
}

/* An operand, with the axes that it moves along as part of its type. */
static void write_operand(writer *out, int slot)
{
    char axes[24];
    PyOS_snprintf(axes, sizeof axes, "%#llx",
                  (unsigned long long)bz_moving_axes(out->kernel, &out->kernel->operands[slot]));
    bz_write(&out->text, "along<%s>(args.operands[%d])", axes, slot);
}

static void write_combiner(writer *out, const bz_instruction *instruction)
{
    const char *type = value_type(instruction->dtype);
    /* A scan has hundreds of calls and a reduction tens, and so many copies of a long function compile slowly. */
    const bz_op_info *op = &bz_ops[bz_loops[instruction->loop].op];
    const bool apart = instruction->code == BZ_SCAN ? op->cost > 24 || op->flags & BZ_HEAVY : op->cost > 64;
    bz_write(&out->text, "[](%s a, %s b) %s{ return cast<%s>(", type, type, apart ? "__attribute__((noinline)) " : "",
             stored_type(instruction->dtype));
    write_function(out, instruction->loop);
    bz_write(&out->text, "(a, b)); }");
}

static int load_of(const bz_kernel *kernel, int slot)
{
    int index = 0;
    while (kernel->instructions[index].code != BZ_LOAD || kernel->instructions[index].slot != slot)
        index++;
    return index;
}

/* A load or a store of all a thread's points. */
static void write_transfer(writer *out, int index)
{
    const bz_instruction *instruction = &out->kernel->instructions[index];
    const int slot = instruction->slot, access = out->variant->operands[slot].access;
    const char *verb = instruction->code == BZ_LOAD ? "load" : "store";
    const bool together = access == ACCESS_STAGED && instruction->code == BZ_STORE;
    open_block(out, instruction->outer || access == ACCESS_STAGED ? NO_BLOCK : TRANSFER);
    if (together)
        bz_write(&out->text, "    store_staged(tile, x%d, ", index);
    else if (instruction->outer)
        bz_write(&out->text, "    tile.%s_results(x%d, ", verb, index);
    else if (access == ACCESS_SHIFTED)
        bz_write(&out->text, "        tile.load_shifted<WHOLE>(x%d, x%d, ", index,
                 load_of(out->kernel, out->variant->operands[slot].partner));
    else
        bz_write(&out->text,
                 access == ACCESS_STAGED ? "    tile.%s<false, ACCESS_%s>(x%d, "
                                         : "        tile.%s<WHOLE, ACCESS_%s>(x%d, ",
                 verb, access_names[access], index);
    write_operand(out, slot);
    bz_write(&out->text, ");\n");
}

static void write_expression(writer *out, const bz_instruction *instruction)
{
    const char *type = stored_type(instruction->dtype);
    switch (instruction->code) {
    case BZ_COUNT:
        bz_write(&out->text, instruction->outer ? "(i64)tile.result_address(" : "(i64)tile.address(");
        write_operand(out, instruction->slot);
        bz_write(&out->text, instruction->outer ? ", v)" : ", u, v)");
        return;
    case BZ_GATHER:
        bz_write(&out->text, "tile.gather<%s>(", loaded_type(instruction->dtype));
        write_operand(out, instruction->slot);
        bz_write(&out->text, ", u, v, ");
        break;
    case BZ_APPLY:
        bz_write(&out->text, instruction->dtype == BZ_F16 ? "cast<f16>(" : "");
        write_function(out, instruction->loop);
        bz_write(&out->text, "(");
        break;
    case BZ_SELECT:
        bz_write(&out->text, "choose(");
        break;
    default:
        bz_write(&out->text, "%s<%s>(", instruction->code == BZ_STORE ? "pack" : "cast", type);
    }
    write_arguments(out, instruction);
    bz_write(&out->text, instruction->code == BZ_APPLY && instruction->dtype == BZ_F16 ? "))" : ")");
}

static void write_scatter(writer *out, const bz_instruction *instruction)
{
    bz_write(&out->text, "        tile.scatter<%s>(", stored_type(instruction->dtype));
    write_operand(out, instruction->slot);
    bz_write(&out->text, ", u, v, ");
    write_arguments(out, instruction);
    const bz_op op = bz_loops[instruction->loop].op;
    if (instruction->loop == 0) {
        bz_write(&out->text, ", Overwrite()");
    } else if (op == BZ_ADD || (op == BZ_MAXIMUM && bz_is_integer(instruction->dtype))) {
        bz_write(&out->text, op == BZ_ADD ? ", Add()" : ", Maximum()");
    } else {
        bz_write(&out->text, ", ");
        write_combiner(out, instruction);
    }
    bz_write(&out->text, ");\n");
}

static void write_collective(writer *out, int index, const char *call)
{
    open_block(out, NO_BLOCK);
    bz_write(&out->text, call, index, index);
    write_combiner(out, &out->kernel->instructions[index]);
    bz_write(&out->text, ");\n");
}

static void write_finish(writer *out, int index) { write_collective(out, index, "    reduce(x%d, lanes%d, "); }

static void write_pack(writer *out, int index)
{
    const bz_instruction *instruction = &out->kernel->instructions[index];
    bz_write(&out->text, "        x%d[u][v] = pack<%s>(", index, stored_type(instruction->dtype));
    write_value(out, instruction->args[0]);
    bz_write(&out->text, ");\n        chosen[u][v] = ");
    write_value(out, instruction->args[1]);
    bz_write(&out->text, ";\n");
    open_block(out, NO_BLOCK);
    bz_write(&out->text, "    pack_chosen(tile, x%d, chosen, ", index);
    write_operand(out, instruction->slot);
    bz_write(&out->text, ", x%d);\n", instruction->args[2]);
}

static void write_scan(writer *out, int index)
{
    open_block(out, NO_BLOCK);
    if (out->kernel->transforms)
        bz_write(&out->text, "    transform(tile, x%d);\n", index);
    else if (bz_is_custom(out->kernel->instructions[index].loop))
        write_collective(out, index, "    pad(tile, x%d);\n    scan(tile, x%d, ");
    else
        write_collective(out, index, "    scan(tile, x%d, ");
}

/* A user's function sees only real operands: on others it might read out of bounds, or never return. */
static void write_guard(writer *out, const bz_instruction *instruction)
{
    if (instruction->code == BZ_APPLY && bz_is_custom(instruction->loop))
        bz_write(&out->text, "!(%s) ? %s{} : ",
                 instruction->outer ? "v < tile.kept_count() && (PHASED || folded_rank() == 0)" : "tile.has(u, v)",
                 value_type(instruction->dtype));
}

static void write_reduction_in_order(writer *out, int index)
{
    const bz_instruction *instruction = &out->kernel->instructions[index];
    bz_write(&out->text, "        lanes%d[u][v] = ", index);
    write_arguments(out, instruction);
    bz_write(&out->text, ";\n");
    write_collective(out, index, "    reduce_in_order(tile, x%d, lanes%d, ");
}

static void write_instruction(writer *out, int index)
{
    const bz_instruction *instruction = &out->kernel->instructions[index];
    if (instruction->code == BZ_LOAD || instruction->code == BZ_CONSTANT)
        return;
    open_block(out, instruction->outer && instruction->code != BZ_REDUCE ? OUTER_LOOP : INNER_LOOP);
    if (instruction->code == BZ_SCATTER) {
        write_scatter(out, instruction);
    } else if (instruction->code == BZ_PACK) {
        write_pack(out, index);
    } else if (instruction->code == BZ_REDUCE && bz_is_custom(instruction->loop)) {
        write_reduction_in_order(out, index);
    } else if (instruction->code == BZ_REDUCE) {
        bz_write(&out->text, "        if (tile.has(u, v)) lanes%d[u %% SETS][v] = ", index);
        write_function(out, instruction->loop);
        bz_write(&out->text, "(lanes%d[u %% SETS][v], ", index);
        write_arguments(out, instruction);
        bz_write(&out->text, ");\n");
    } else {
        bz_write(&out->text, "        ");
        write_value(out, index);
        bz_write(&out->text, " = ");
        write_guard(out, instruction);
        write_expression(out, instruction);
        bz_write(&out->text, ";\n");
    }
    if (instruction->code == BZ_SCAN)
        write_scan(out, index);
    if (instruction->code == BZ_REDUCE && out->kernel->phased)
        write_finish(out, index);
}

static void write_declaration(writer *out, int index)
{
    const bz_instruction *instruction = &out->kernel->instructions[index];
    const char *type = value_type(instruction->dtype), *stored = stored_type(instruction->dtype);
    if (instruction->code == BZ_CONSTANT)
        bz_write(&out->text, "    const %s x%d = constant<%s>(args.constants[%d]);\n", type, index, stored,
                 instruction->slot);
    else if (instruction->code != BZ_SCATTER)
        bz_write(&out->text, "    %s x%d%s;\n",
                 instruction->code == BZ_LOAD  ? loaded_type(instruction->dtype)
                 : !bz_has_result(instruction) ? stored
                                               : type,
                 index, instruction->outer ? "[RESULTS]" : "[U][V]");
    if (instruction->code == BZ_PACK)
        bz_write(&out->text, "    bool chosen[U][V];\n");
    else if (instruction->code == BZ_REDUCE && bz_is_custom(instruction->loop))
        bz_write(&out->text, "    %s lanes%d[U][V];\n", type, index);
    else if (instruction->code == BZ_REDUCE)
        bz_write(&out->text, "    %s lanes%d[SETS][V];\n    fill(lanes%d, constant<%s>(args.constants[%d]));\n", type,
                 index, index, stored, instruction->slot);
}

/* A steady load is the same at all the folded points. */
enum { OUTER_LOADS = 1, STEADY_LOADS = 2, MOVING_LOADS = 4 };

static unsigned kind_of_load(const bz_kernel *kernel, const bz_instruction *load)
{
    const bz_axes axes = bz_moving_axes(kernel, &kernel->operands[load->slot]);
    return load->outer ? OUTER_LOADS : axes & ~bz_all_axes(kernel->kept_ndim) ? MOVING_LOADS : STEADY_LOADS;
}

/* All loads come first, so that they are in flight together. No store in a kernel changes what it loads. */
static void write_loads(writer *out, unsigned kinds)
{
    const bz_kernel *kernel = out->kernel;
    for (int pass = 0; pass < 3; pass++) {
        for (int i = 0; i < kernel->instruction_count; i++) {
            const bz_instruction *instruction = &kernel->instructions[i];
            if (instruction->code != BZ_LOAD || !(kinds & kind_of_load(kernel, instruction)))
                continue;
            const int access = out->variant->operands[instruction->slot].access;
            if (pass == (access == ACCESS_SHIFTED))
                write_transfer(out, i);
            if (pass == 2 && (access == ACCESS_TRANSPOSED || access == ACCESS_STAGED)) {
                open_block(out, NO_BLOCK);
                bz_write(&out->text, access == ACCESS_STAGED ? "    deal(tile, x%d);\n" : "    turn(x%d);\n", i);
            }
        }
    }
}

/* A block that waits for its predecessors loads nothing meanwhile, so it first asks for a later block's data. */
static void write_prefetches(writer *out)
{
    open_block(out, NO_BLOCK);
    bz_write(&out->text, "    if (blockIdx.x + args.extent.lead < gridDim.x) {\n"
                         "        const Tile ahead(args, blockIdx.x + args.extent.lead);\n");
    for (int i = 0; i < out->kernel->instruction_count; i++) {
        const bz_instruction *instruction = &out->kernel->instructions[i];
        if (instruction->code == BZ_LOAD) {
            bz_write(&out->text, "        ahead.prefetch<ACCESS_%s, %s>(",
                     access_names[out->variant->operands[instruction->slot].access], loaded_type(instruction->dtype));
            write_operand(out, instruction->slot);
            bz_write(&out->text, ");\n");
        }
    }
    bz_write(&out->text, "    }\n");
}

static void write_stores(writer *out, bool outer)
{
    for (int i = 0; i < out->kernel->instruction_count; i++)
        if (out->kernel->instructions[i].code == BZ_STORE && out->kernel->instructions[i].outer == outer)
            write_transfer(out, i);
    open_block(out, NO_BLOCK);
}

/* A reduction that needs its result only at the end takes its split a tile at a time. */
static void write_looped_body(writer *out)
{
    const bz_kernel *kernel = out->kernel;
    write_loads(out, STEADY_LOADS);
    open_block(out, NO_BLOCK);
    bz_write(&out->text, "    do {\n");
    write_loads(out, MOVING_LOADS);
    for (int i = 0; i < kernel->instruction_count; i++)
        if (!kernel->instructions[i].outer || kernel->instructions[i].code == BZ_REDUCE)
            write_instruction(out, i);
    write_stores(out, false);
    bz_write(&out->text, "    } while (tile.advance());\n");
    write_loads(out, OUTER_LOADS);
    for (int i = 0; i < kernel->instruction_count; i++) {
        if (kernel->instructions[i].code == BZ_REDUCE)
            write_finish(out, i);
        else if (kernel->instructions[i].outer)
            write_instruction(out, i);
    }
}

static const char *definition_of(const bz_instruction *instruction, bool custom)
{
    const bz_loop *loop = &bz_loops[instruction->loop];
    return custom ? loop->source : bz_ops[loop->op].source;
}

/* Writes the source of each custom op, or of each adopted one, once. Returns true if there is any. */
static bool write_definitions(writer *out, bool custom)
{
    const bz_instruction *instructions = out->kernel->instructions;
    bool any = false;
    for (int i = 0; i < out->kernel->instruction_count; i++) {
        const char *source = definition_of(&instructions[i], custom);
        for (int earlier = 0; earlier < i && source != NULL; earlier++)
            source = source == definition_of(&instructions[earlier], custom) ? NULL : source;
        if (source != NULL)
            bz_write(&out->text, "%s\n\n", source);
        any |= source != NULL;
    }
    return any;
}

PyObject *bz_cuda_source(const bz_kernel *kernel, const bz_variant *variant)
{
    writer out = {.kernel = kernel, .variant = variant};
    /* Users' code comes first, where it sees no more than when it was checked. */
    const bool custom = write_definitions(&out, true);
    bz_write(&out.text, "constexpr int AXES = %d, KEPT_AXES = %d, OPERANDS = %d, CONSTANTS = %d;\n", kernel->ndim,
             kernel->kept_ndim, kernel->operand_count, kernel->constant_count);
    bz_write(&out.text, "constexpr int WIDTH = %d, HEIGHT = %d, TEAM = %d, SETS = %d, U = %d, V = %d;\n",
             variant->width, variant->height, variant->team, variant->sets, variant->unroll, variant->vector);
    bz_write(&out.text, "constexpr bool ROWS = %d, NARROW = %d, SPLIT = %d, PHASED = %d;\n", variant->rows,
             variant->narrow, variant->looks_back, kernel->phased);
    bz_write(&out.text, "#include \"cuda/%s.cuh\"\n\n",
             kernel->packs        ? "pack"
             : kernel->scans      ? "scan"
             : kernel->reductions ? "reduce"
                                  : "tile");
    bz_write(&out.text, custom ? "#include \"cuda/in_order.cuh\"\n\n" : "");
    write_definitions(&out, false);
    bz_write(&out.text, variant->resident ? "KERNEL(THREADS, %d) " : "KERNEL(THREADS) ", variant->resident);
    bz_write(&out.text, BZ_FUSED_KERNEL "(PARAMETER(Arguments) args)\n{\n");
    if (variant->turns > 1)
        bz_write(&out.text, "    await_earlier_kernels();\n    each_turn (tile, %d) {\n", variant->turns);
    else
        bz_write(&out.text, "    Tile tile(args, block_number(args));\n    await_earlier_kernels();\n");
    for (int i = 0; i < kernel->instruction_count; i++)
        write_declaration(&out, i);
    if (kernel->reductions > 0 && !kernel->phased && !bz_reduces_in_order(kernel)) {
        write_looped_body(&out);
    } else {
        write_loads(&out, STEADY_LOADS | MOVING_LOADS);
        write_loads(&out, OUTER_LOADS);
        if (variant->prefetches)
            write_prefetches(&out);
        for (int i = 0; i < kernel->instruction_count; i++)
            write_instruction(&out, i);
        write_stores(&out, false);
    }
    write_stores(&out, true);
    bz_write(&out.text, "%s    sign_receipt(args.extent.receipt);\n}\n", variant->turns > 1 ? "    }\n" : "");
    return bz_text_finish(&out.text);
}

PyObject *bz_cuda_describe(bz_kernel *kernel)
{
    bz_geometry geometry;
    bz_cuda_geometry(kernel, bz_cuda_split(kernel), false, &geometry);
    return bz_cuda_source(kernel, &geometry.variant);
}
