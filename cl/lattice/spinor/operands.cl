// The fields of a statement: first its outputs, then its inputs. Loads that the statement does not
// need are dropped. Defines: OUTPUTS, INPUTS, and OWN_NUMBERS, which a thread takes at a time.

#define OPERANDS (OUTPUTS + INPUTS)

// These are not loops: Intel's compiler would not unroll them, and would keep the fields in memory.
#define OPEN_OUTPUT(i) fields[i] = FIELD(outputs##i);
#define OPEN_INPUT(i) fields[OUTPUTS + i] = FIELD(inputs##i);
#define OPEN_OPERANDS outputs_EACH(OPEN_OUTPUT) inputs_EACH(OPEN_INPUT)

#define LOAD_OUTPUT(i) load_operand(&fields[i], at, start, end, numbers[i]);
#define LOAD_INPUT(i) LOAD_OUTPUT(OUTPUTS + i)
#define STORE_OUTPUT(i)                                                                            \
    field_store(&fields[i], operand_place(&fields[i], at), at.first, OWN_NUMBERS, numbers[i]);

// Which numbers a thread takes.
typedef struct {
    uint index, parity, member, first;
    // Fields whose batch is larger than `batch` have that member `offset` places further on.
    uint batch, offset;
} OperandPlace;

INLINE FieldPlace operand_place(const Field *field, OperandPlace at) {
    return field_place(field, at.index, at.parity,
                       at.member + (field->batch > at.batch ? at.offset : 0));
}

INLINE void load_operand(const Field *field, OperandPlace at, uint start, uint end,
                         Complex *numbers) {
    Complex all[OWN_NUMBERS];
    field_load(field, operand_place(field, at), at.first, OWN_NUMBERS, all);
    UNROLL for (uint i = 0; i < OWN_NUMBERS; i++) {
        if (i >= start && i < end) {
            numbers[i] = all[i];
        }
    }
}

// Loads the thread's numbers from `start` up to `end`.
INLINE void load_operands(const Field *fields, OperandPlace at, uint start, uint end,
                          Complex numbers[][OWN_NUMBERS]) {
    outputs_EACH(LOAD_OUTPUT) inputs_EACH(LOAD_INPUT);
}

INLINE void store_outputs(const Field *fields, OperandPlace at, Complex numbers[][OWN_NUMBERS]) {
    outputs_EACH(STORE_OUTPUT);
}
