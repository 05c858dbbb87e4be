// Compares two versions of a type, and names each key, argument, result and literal value that the newer lacks.

type Deeper = [0, 0, 1, 2, 3, 4];

/** Pi's own types are not ours to keep, and a pattern's operators hold only further patterns. */
type Leaf = "session" | "all" | "extensionFactories" | `$${string}`;

type Plain = string | number | boolean;
type Callable = ((...given: never) => unknown) | (abstract new (...given: never) => unknown);

// Each of these takes a union apart, and gives what any of its members has.
type Objects<Type> = Type extends Plain | Callable | readonly unknown[] ? never : Type extends object ? Type : never;
type KeysOf<Type> = Type extends unknown
  ? keyof { [Key in keyof Type as [Type[Key]] extends [undefined] ? never : Key]: true } & string
  : never;
type Field<Type, Key> = Type extends unknown ? (Key extends keyof Type ? Type[Key] : never) : never;
type Items<Type> = Type extends readonly (infer Item)[] ? Item : never;
type Given<Type> = Type extends (...given: infer Arguments) => unknown
  ? Arguments
  : Type extends abstract new (...given: infer Arguments) => unknown
    ? Arguments
    : never;
type Result<Type> = Type extends (...given: never) => infer Value
  ? Value extends Promise<infer Later>
    ? Later
    : Value
  : Type extends abstract new (...given: never) => infer Made
    ? Made
    : never;
type Least<Arguments> = Arguments extends unknown[] ? Fewest<Arguments, []> : never;
type Fewest<Arguments extends unknown[], Tried extends never[]> = Tried extends Arguments
  ? Tried
  : Fewest<Arguments, [...Tried, never]>;

export type Lost<Old, New, At extends string = "", Depth extends number = 5> = [Old] extends [never]
  ? never
  : Depth extends 0
    ? never
    : unknown extends Old | New
      ? never
      :
          | `${At} = ${Exclude<Extract<Old, Plain>, New>}`
          | Part<Items<Old>, Items<New>, `${At}[]`, Depth>
          | Call<Given<Old>, Given<New>, At, Depth>
          | Part<Result<Old>, Result<New>, `${At}()`, Depth>
          | Fields<Objects<Old>, Objects<New>, KeysOf<Objects<Old>>, At, Depth>;

type Part<Old, New, At extends string, Depth extends number> = [Old] extends [never]
  ? never
  : [New] extends [never]
    ? At
    : Lost<Old, New, At, Deeper[Depth]>;

type Call<Old, New, At extends string, Depth extends number> = [Old] extends [never]
  ? never
  :
      | (Least<Old> extends New ? never : `${At} with fewer arguments`)
      | Part<Field<Old, "0">, Field<New, "0">, `${At}(0)`, Depth>
      | Part<Field<Old, "1">, Field<New, "1">, `${At}(1)`, Depth>
      | Part<Field<Old, "2">, Field<New, "2">, `${At}(2)`, Depth>;

type Fields<Old, New, Key extends string, At extends string, Depth extends number> = Key extends KeysOf<New>
  ? Key extends Leaf
    ? never
    : Part<Field<Old, Key>, Field<New, Key>, `${At}.${Key}`, Depth>
  : `${At}.${Key}`;

export type Expect<Paths extends never> = Paths;
