//! Holds the op against Mish as composed of candle's own ops, whose gradient candle derives.

use candle_core::{DType, Device, Result, Tensor, Var};
use mish::mish;

fn composed(x: &Tensor) -> Result<Tensor> {
    x * (x.exp()? + 1.0)?.log()?.tanh()?
}

fn sample() -> Result<Tensor> {
    ((Tensor::arange(0f32, 1200.0, &Device::Cpu)? * 0.02)? - 12.0)?.reshape((30, 40))
}

#[track_caller]
fn assert_close(ours: &Tensor, theirs: &Tensor) -> Result<()> {
    assert_eq!(ours.dims(), theirs.dims());
    let error = (ours - theirs)?.abs()?;
    let errors = error.flatten_all()?.to_vec1::<f32>()?;
    assert!(errors.iter().all(|error| *error < 2e-5), "{errors:?}");
    Ok(())
}

#[test]
fn values_match_on_whole_tensors_and_on_views() -> Result<()> {
    let x = sample()?;
    for view in [
        x.narrow(0, 7, 11)?,
        x.narrow(1, 3, 5)?,
        x.t()?,
        x.get(3)?.get(4)?,
        x,
    ] {
        assert_close(&mish(&view)?, &composed(&view)?)?;
    }
    Ok(())
}

#[test]
fn gradients_match() -> Result<()> {
    let (x, weights) = (Var::from_tensor(&sample()?)?, sample()?.sin()?.t()?);
    let gradient = |function: fn(&Tensor) -> Result<Tensor>| -> Result<Tensor> {
        let loss = (function(&x)?.t()? * &weights)?.sum_all()?;
        Ok(loss.backward()?.get(&x).expect("x is a variable").clone())
    };
    assert_close(&gradient(mish)?, &gradient(composed)?)
}

#[test]
fn another_type_is_an_error() -> Result<()> {
    let error = mish(&sample()?.to_dtype(DType::F64)?).unwrap_err();
    assert!(
        error.to_string().contains("expected: F32, got: F64"),
        "{error}"
    );
    Ok(())
}

/// candle's first constructor works on the per-thread default stream, and the second on a stream of its own.
#[cfg(feature = "cuda")]
#[test]
fn cuda_tensors_give_the_same_results() -> Result<()> {
    for device in [Device::new_cuda(0)?, Device::new_cuda_with_stream(0)?] {
        let (x, rows) = (sample()?, |x: Tensor| x.narrow(0, 7, 11));
        let twice = mish(&mish(&rows(x.to_device(&device)?)?)?)?.to_device(&Device::Cpu)?;
        device.synchronize()?;
        assert_close(&twice, &composed(&composed(&rows(x)?)?)?)?;
        let (x, grad) = (sample()?, sample()?.sin()?);
        let ours = mish::mish_backward(&x.to_device(&device)?, &grad.to_device(&device)?)?
            .to_device(&Device::Cpu)?;
        device.synchronize()?;
        assert_close(&ours, &mish::mish_backward(&x, &grad)?)?;
        mish::synchronize()?;
    }
    Ok(())
}
