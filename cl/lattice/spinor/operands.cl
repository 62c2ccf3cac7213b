// The fields of a statement: first its outputs, then its inputs. Loads that the statement does not
// need are dropped. Defines: OUTPUTS, INPUTS, and OWN_NUMBERS, which a thread takes at a time.

#define OPERANDS (OUTPUTS + INPUTS)

// These are not loops: Intel's compiler would not unroll them, and would keep the fields in memory.
#define OPEN_OUTPUT(i) fields[i] = FIELD(outputs##i);
#define OPEN_INPUT(i) fields[OUTPUTS + i] = FIELD(inputs##i);
#define OPEN_OPERANDS outputs_EACH(OPEN_OUTPUT) inputs_EACH(OPEN_INPUT)

#define TRANSFER(k, access)                                                                        \
    access(&fields[k], operand_place(&fields[k], at), at.first, OWN_NUMBERS, numbers[k]);
#define LOAD_OUTPUT(i) TRANSFER(i, field_load)
#define LOAD_INPUT(i) TRANSFER(OUTPUTS + i, field_load)
#define STORE_OUTPUT(i) TRANSFER(i, field_store)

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

INLINE void load_operands(const Field *fields, OperandPlace at, Complex numbers[][OWN_NUMBERS]) {
    outputs_EACH(LOAD_OUTPUT) inputs_EACH(LOAD_INPUT);
}

INLINE void store_outputs(const Field *fields, OperandPlace at, Complex numbers[][OWN_NUMBERS]) {
    outputs_EACH(STORE_OUTPUT);
}
